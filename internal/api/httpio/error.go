package httpio

import (
	"context"
	"errors"
	"net/http"
	"syscall"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// ProblemType is the media type of the errors that [WriteProblem] writes.
const ProblemType = "application/problem+json"

// ErrorEncoder writes an error in the shape of one API. p is what the caller may be told, and
// cause is the error behind it, which is for [errors.Is] and may say more than the caller should see.
// WWW-Authenticate and Retry-After are already set where p's status calls for them.
type ErrorEncoder func(c *Call, p *wire.Problem, cause error)

// WriteProblem is the [ErrorEncoder] of an API whose errors are problem details.
func WriteProblem(c *Call, p *wire.Problem, _ error) {
	_ = WriteAs(c, ProblemType, p.Status, p) // a problem always encodes
}

func (c *Call) fail(err error, encode ErrorEncoder) {
	c.EndTurn()
	p := c.Problem(err)
	switch p.Status {
	case http.StatusUnauthorized:
		c.W.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusInsufficientStorage, http.StatusTooManyRequests:
		c.W.Header().Set("Retry-After", "1")
	}
	encode(c, p, err)
}

// Problem returns a refusal as it is. An error that is not the caller's is logged, and the caller is told only what to do.
func (c *Call) Problem(err error) *wire.Problem {
	if p := problem.As(err); p != nil {
		return p
	}
	if c.Context().Err() == nil || !errors.Is(err, context.Canceled) {
		c.router.log.Error("a request failed", "request_id", c.RequestID, "route", c.Pattern, "error", err)
	}
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		err = problem.New(http.StatusInsufficientStorage, "", "the server's disk is full; try again later")
	case errors.Is(err, problem.ErrUnavailable), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, context.Canceled):
		err = problem.New(http.StatusServiceUnavailable, "", "the server cannot reach or write its storage just now; try again")
	default:
		err = problem.New(http.StatusInternalServerError, "", "the server failed; its log says why, under the request id %s", c.RequestID)
	}
	return problem.As(err)
}
