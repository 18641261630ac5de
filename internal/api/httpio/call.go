// Package httpio owns what the native API and the vendors' routes do alike:
// reading keys, JSON, queries and uploads, and writing JSON, files and problems.
package httpio

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/support/fair"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
)

// MaxWait is the longest that Prefer: wait delays an answer.
const MaxWait = 60 * time.Second

// Call is one request and its answer.
type Call struct {
	*http.Request
	W http.ResponseWriter
	// Who is set on routes that need a key.
	Who       account.Caller
	RequestID string
	router    *Router
	answer    answer
	// body is set by the first [Call.Stream].
	body *body
	// account is set once a customer's request has been admitted.
	account *accountRequests
	// guest counts the requests of its job token or link in the same way.
	guest *accountRequests
	// kept counts the body's bytes in memory. reserved is the memory that the call has, from the share of reservedBy.
	kept, reserved int64
	reservedBy     string
	// turn is the pool of which the call has a turn, or nil. readBytes is the size of the job that it has read in it.
	turn      *fair.Pool
	readBytes int
	waiting   bool
	// accepted says that the call has made a job, so that its answer must not be refused.
	accepted bool
}

// Token returns the key, job token or lease that the request carries.
func (c *Call) Token() string {
	if scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	key := strings.TrimSpace(c.Header.Get("X-Api-Key"))
	if key != "" || c.Method != http.MethodGet {
		return key
	}
	// A browser's EventSource sends no header. A key is never taken from a URL, which is kept in too many places.
	if token := c.URL.Query().Get("token"); account.IsJobToken(token) {
		return token
	}
	return ""
}

// ID returns the path's {id}.
func (c *Call) ID() string { return c.PathValue("id") }

// IdempotencyKey returns that header, or "".
func (c *Call) IdempotencyKey() string { return c.Header.Get(idempotency.Header) }

// Account returns the account that a field names, or else the parameter.
func (c *Call) Account(field string) string {
	if field != "" {
		return field
	}
	return c.URL.Query().Get("account")
}

// Wait returns how long Prefer: wait=N asks the answer to wait. As RFC 7240 has it, what cannot be read is ignored.
func (c *Call) Wait() time.Duration {
	for preference := range strings.SplitSeq(strings.Join(c.Header.Values("Prefer"), ","), ",") {
		preference, _, _ = strings.Cut(preference, ";")
		name, value, _ := strings.Cut(preference, "=")
		if seconds, err := strconv.ParseFloat(strings.Trim(value, ` "`), 64); err == nil && seconds > 0 && strings.EqualFold(strings.TrimSpace(name), "wait") {
			return time.Duration(min(seconds, MaxWait.Seconds()) * float64(time.Second))
		}
	}
	return 0
}
