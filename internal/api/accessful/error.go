package accessful

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// uploadErrors returns the encoder of a route that makes cases. It gives a refusal the vendor's
// status and the vendor's names for the fields, which differ between the two routes.
func (r routes) uploadErrors(urlField, secretField string) httpio.ErrorEncoder {
	names := map[string]string{"webhook_url": urlField, "webhook_secret": secretField, "file_name": "files", "file": "files"}
	rename := func(field string) string { return cmp.Or(names[field], field) }
	return func(c *httpio.Call, p *wire.Problem, cause error) {
		p = problem.As(problem.Refield(p, rename))
		if p.Status == http.StatusRequestEntityTooLarge {
			r.writeTooLarge(c, p, cause)
			return
		}
		if p.Status == http.StatusUnprocessableEntity && p.Field != idempotency.Header {
			p.Status = http.StatusBadRequest
			p.Title = http.StatusText(http.StatusBadRequest)
		}
		httpio.WriteProblem(c, p, cause)
	}
}

// tooLarge is the vendor's 413, which lists the limits and names the one that was passed.
type tooLarge struct {
	wire.Problem
	MaxFileSize    int64  `json:"maxFileSize"`
	MaxRequestSize int64  `json:"maxRequestSize"`
	MaxFileCount   int    `json:"maxFileCount"`
	LimitExceeded  string `json:"limitExceeded" enum:"maxFileSize,maxRequestSize,maxFileCount"`
}

// maxFileSize returns the server's limit, or the account's if that is lower.
func (r routes) maxFileSize(c *httpio.Call) int64 {
	limit := int64(r.Limits.MaxFileSize)
	a, err := r.Accounts.Get(c.Context(), c.Who, c.Account(""))
	if err != nil || a.MaxFileSize == nil {
		return limit // the refusal matters more than a failure to add to it
	}
	return min(limit, *a.MaxFileSize)
}

func (r routes) writeTooLarge(c *httpio.Call, p *wire.Problem, cause error) {
	answer := tooLarge{
		Problem:        *p,
		MaxFileSize:    r.maxFileSize(c),
		MaxRequestSize: int64(r.Limits.MaxRequestSize),
		MaxFileCount:   r.Limits.MaxFiles,
	}
	switch {
	case errors.Is(cause, httpio.ErrTooManyFiles):
		answer.LimitExceeded = "maxFileCount"
	case p.Field == "files":
		answer.LimitExceeded = "maxFileSize"
	default:
		answer.LimitExceeded = "maxRequestSize"
	}
	_ = httpio.WriteAs(c, httpio.ProblemType, p.Status, answer) // a problem always encodes
}
