package httpio

import (
	"cmp"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

// RequestIDHeader has the id by which an answer can be found in the log.
const RequestIDHeader = "X-Request-Id"

// observe serves a request under an id, a span and a count.
func (rt *Router) observe(w http.ResponseWriter, r *http.Request, serve func(*Call) error, encode ErrorEncoder) {
	began := time.Now()
	r, span := rt.tracer.Serve(r)
	c := &Call{Request: r, RequestID: r.Header.Get(RequestIDHeader), router: rt, answer: answer{ResponseWriter: w}}
	c.W = &c.answer
	if c.RequestID == "" || problem.CheckName("", c.RequestID) != nil {
		c.RequestID = strconv.FormatUint(rand.Uint64()|1<<63, 36)
	}
	w.Header()[RequestIDHeader] = []string{c.RequestID}
	defer c.linger()
	defer c.finish()
	if err := serve(c); err != nil {
		c.fail(err, encode)
	}
	status := cmp.Or(c.answer.status, http.StatusOK)
	took := time.Since(began)
	rt.metrics.Served(r.Pattern, status, took)
	if rt.log.Enabled(r.Context(), slog.LevelDebug) {
		// The pattern, since a path or a query may hold a token.
		rt.log.Debug("request", "request_id", c.RequestID, "route", r.Pattern, "account", c.Who.Account, "status", status, "took", took)
	}
	if span.Recording() {
		failure := ""
		if status >= http.StatusInternalServerError {
			failure = http.StatusText(status)
		}
		span.End(failure, attribute.Int("http.response.status_code", status), attribute.String("ringback.request_id", c.RequestID))
	}
}

// answer notes the status of what is written.
type answer struct {
	http.ResponseWriter
	status int
}

func (a *answer) WriteHeader(status int) {
	a.status = status
	a.ResponseWriter.WriteHeader(status)
}

func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }
