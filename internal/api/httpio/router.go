package httpio

import (
	"log/slog"
	"net/http"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/throttle"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// anyRoute is the pattern of the requests that match no other.
const anyRoute = "/"

// Options are what a router needs to admit, limit and observe requests.
type Options struct {
	// Accounts authenticates keys and applies each account's rate.
	Accounts      *account.Service
	Limits        config.Limits
	ClientTimeout time.Duration
	PublicURL     string
	Log           *slog.Logger
	Metrics       *telemetry.Metrics
	Tracer        *telemetry.Tracer
}

// Router admits requests and passes them to their routes. The routes bring their own services.
type Router struct {
	accounts      *account.Service
	limits        config.Limits
	clientTimeout time.Duration
	publicURL     string
	log           *slog.Logger
	metrics       *telemetry.Metrics
	tracer        *telemetry.Tracer

	mux       http.ServeMux
	wrongKeys *throttle.Buckets
	lingering *rate.Limiter
	requests  requests
	memory    memory
	turns     turns
}

// NewRouter returns a router that has no routes yet.
func NewRouter(o Options) *Router {
	rt := &Router{
		accounts:      o.Accounts,
		limits:        o.Limits,
		clientTimeout: o.ClientTimeout,
		publicURL:     o.PublicURL,
		log:           o.Log,
		metrics:       o.Metrics,
		tracer:        o.Tracer,
		wrongKeys:     throttle.New(o.Limits.MaxWrongKeys),
		lingering:     rate.NewLimiter(lingerBytesPerSecond, 1<<20),
		requests:      requests{byAccount: map[string]*accountRequests{}},
		memory:        newMemory(o.Limits.MaxRequestsHeld),
		turns:         newTurns(),
	}
	rt.Group(WriteProblem).HandleOpen(anyRoute, rt.noRoute)
	return rt
}

// Handler returns the handler of all routes.
func (rt *Router) Handler() http.Handler { return &rt.mux }

// noRoute gives a problem in place of the mux's plain-text 404 and 405.
func (rt *Router) noRoute(c *Call) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		_, pattern := rt.mux.Handler(&http.Request{Method: method, URL: c.URL, Host: c.Host})
		if pattern != anyRoute {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return problem.New(http.StatusNotFound, "", "no route %.200q; /docs lists them", c.URL.Path)
	}
	c.W.Header().Set("Allow", strings.Join(allowed, ", "))
	return problem.New(http.StatusMethodNotAllowed, "", "this route takes %s", strings.Join(allowed, " or "))
}

// Group adds routes whose errors have one shape.
type Group struct {
	router *Router
	encode ErrorEncoder
}

// Group returns a group whose errors encode writes, the 401 and 429 of admission among them.
func (rt *Router) Group(encode ErrorEncoder) Group { return Group{rt, encode} }

// Handle serves a pattern to callers with a valid key. An error that serve returns becomes the answer.
func (g Group) Handle(pattern string, serve func(*Call) error) {
	g.HandleForTokens(pattern, func(c *Call) error {
		if c.Who.Token != nil {
			return account.ErrOnlyJobs
		}
		return serve(c)
	})
}

// HandleForTokens is [Group.Handle] for a route that also takes a job token.
func (g Group) HandleForTokens(pattern string, serve func(*Call) error) {
	g.HandleOpen(pattern, func(c *Call) (err error) {
		c.Who, err = g.router.accounts.Authenticate(c.Context(), c.Token())
		if err := c.Admit(err); err != nil {
			return err
		}
		return serve(c)
	})
}

// HandleOpen is [Group.Handle] for a route that needs no key.
func (g Group) HandleOpen(pattern string, serve func(*Call) error) {
	g.router.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		g.router.observe(w, r, serve, g.encode)
	})
}
