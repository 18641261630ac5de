// Package httpio owns what the native API and the vendors' routes do alike:
// reading keys, JSON, queries and uploads, and writing JSON, files and problems.
package httpio

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/fair"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/throttle"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/wire"
)

// ProblemType is the media type of every error.
const ProblemType = "application/problem+json"

// MaxWait is the longest that Prefer: wait holds a request.
const MaxWait = 60 * time.Second

// Router serves routes with the services behind them.
type Router struct {
	Accounts *account.Service
	Jobs     *job.Service
	Config   *config.Server
	Log      *slog.Logger
	Metrics  *telemetry.Metrics
	Tracer   *telemetry.Tracer

	mux       http.ServeMux
	wrongKeys *throttle.Buckets
	lingering *rate.Limiter
	requests  requests
	memory    memory
	turns     turns
}

// Call is one request and its answer.
type Call struct {
	*http.Request
	W http.ResponseWriter
	// Who is set on routes that need a key.
	Who       account.Caller
	RequestID string
	router    *Router
	answer    answer
	// account is set once a customer's request has been admitted.
	account *accountRequests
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

// Handle serves a pattern to callers with a valid key. An error that serve returns becomes the answer.
func (rt *Router) Handle(pattern string, serve func(*Call) error) {
	rt.HandleOpen(pattern, func(c *Call) (err error) {
		c.Who, err = rt.Accounts.Authenticate(c.Context(), c.Token())
		if err := c.Admit(err); err != nil {
			return err
		}
		return serve(c)
	})
}

// HandleOpen is [Router.Handle] for a route that needs no key.
func (rt *Router) HandleOpen(pattern string, serve func(*Call) error) {
	rt.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { rt.observe(w, r, serve) })
}

// Handler returns the routes, with problems in place of the plain-text answers to all others.
func (rt *Router) Handler() http.Handler {
	const anything = "/"
	rt.wrongKeys = throttle.New(rt.Config.Limits.MaxWrongKeys)
	rt.lingering = rate.NewLimiter(lingerBytesPerSecond, 1<<20)
	rt.requests.byAccount = map[string]*accountRequests{}
	rt.memory, rt.turns = newMemory(rt.Config.Limits.MaxRequestsHeld), newTurns()
	rt.HandleOpen(anything, func(c *Call) error {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			if _, pattern := rt.mux.Handler(&http.Request{Method: method, URL: c.URL, Host: c.Host}); pattern != anything {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			return problem.New(http.StatusNotFound, "", "no route %.200q; /docs lists them", c.URL.Path)
		}
		c.W.Header().Set("Allow", strings.Join(allowed, ", "))
		return problem.New(http.StatusMethodNotAllowed, "", "this route takes %s", strings.Join(allowed, " or "))
	})
	return &rt.mux
}

// Token returns the key or lease that the request carries.
func (c *Call) Token() string {
	if scheme, token, _ := strings.Cut(c.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return strings.TrimSpace(c.Header.Get("X-Api-Key"))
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

// Wait returns how long Prefer: wait=N asks to be held. As RFC 7240 has it, what cannot be read is ignored.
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

func (c *Call) fail(err error) {
	c.EndTurn()
	p, header := c.Problem(err), c.W.Header()
	switch p.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusInsufficientStorage, http.StatusTooManyRequests:
		header.Set("Retry-After", "1")
	}
	_ = WriteAs(c, ProblemType, p.Status, p) // a problem always encodes
}

// Problem returns a refusal as it is. An error that is not the caller's is logged, and the caller is told only what to do.
func (c *Call) Problem(err error) *wire.Problem {
	if p := problem.As(err); p != nil {
		return p
	}
	if c.Context().Err() == nil || !errors.Is(err, context.Canceled) {
		c.router.Log.Error("a request failed", "request_id", c.RequestID, "route", c.Pattern, "error", err)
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
