// Package native owns the native HTTP API. Each route is declared once, and that
// declaration both serves it and describes it in the OpenAPI document.
package native

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/api/reference"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/delivery"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/wire"
)

type call = httpio.Call

// none is the input or the answer of a route that has none.
type none struct{}

// Options are the services and settings that the native routes use.
type Options struct {
	Accounts   *account.Service
	Jobs       *job.Service
	Endpoints  *endpoint.Service
	Events     *event.Service
	Deliveries *delivery.Service
	// Ready reports whether the server can do its work.
	Ready func(context.Context) error
	// Metrics serves /metrics.
	Metrics   http.Handler
	Limits    config.Limits
	PublicURL string
	Log       *slog.Logger
}

type api struct {
	httpio.Group
	Options
	// section is the heading of the routes being declared.
	section string
	routes  []route
}

// route describes one operation.
type route struct {
	method, path, id, summary string
	status                    int
	access                    access
	// waits and once say that it takes Prefer: wait and Idempotency-Key.
	waits, once bool
	needsBody   bool

	section             string
	query, body, answer reflect.Type
	// sends and gives name the media type of a body or an answer that is not JSON.
	sends, gives string
}

type access int

const (
	byKey access = iota
	byKeyOrToken
	byLease
	byAnyone
)

// Register adds the native routes, and returns their description.
func Register(router *httpio.Router, o Options) []reference.Section {
	a := &api{Group: router.Group(httpio.WriteProblem), Options: o}
	a.jobs()
	a.browsers()
	a.leases()
	a.events()
	a.endpoints()
	a.deliveries()
	a.eventTypes()
	a.rejections()
	a.accounts()
	a.keys()
	a.server()
	return a.sections()
}

// raw declares a route that reads and answers for itself.
func (a *api) raw(r route, serve func(*call) error) {
	if r.status == 0 {
		r.status = http.StatusOK
	}
	r.section = a.section
	a.routes = append(a.routes, r)
	pattern := r.method + " " + r.path
	switch r.access {
	case byKey:
		a.Handle(pattern, serve)
	case byKeyOrToken:
		a.HandleForTokens(pattern, serve)
	case byLease:
		a.HandleOpen(pattern, a.asWorker(r, serve))
	case byAnyone:
		a.HandleOpen(pattern, serve)
	}
}

// asWorker checks the lease of a request that may be large or last long, since only a real worker may draw on the
// workers' share of memory and claim a connection. The service checks every lease, so short requests are spared the read.
func (a *api) asWorker(r route, serve func(*call) error) func(*call) error {
	return func(c *call) error {
		if c.MayBeLarge() || r.gives == anyFile || r.waits && c.Wait() > 0 {
			if _, err := a.Jobs.Watch(c.Context(), c.Token(), 0); err != nil {
				return c.SlowGuesses(err)
			}
			c.Who.Role = wire.RoleWorker
			c.ClaimConnection()
		}
		return c.SlowGuesses(serve(c))
	}
}

// handle declares a route that takes In, from the query of a GET and else from a JSON body, and answers Out.
func handle[In, Out any](a *api, r route, serve func(*call, In) (Out, error)) {
	in := reflect.TypeFor[In]()
	switch {
	case in == reflect.TypeFor[none]():
	case r.method == http.MethodGet:
		r.query = in
	default:
		r.body = in
	}
	r.answer = reflect.TypeFor[Out]()
	if r.answer == reflect.TypeFor[none]() {
		r.answer = nil
		r.status = http.StatusNoContent
	} else if r.status == 0 {
		r.status = http.StatusOK
	}
	a.raw(r, func(c *call) (err error) {
		var in In
		switch {
		case r.query != nil:
			err = httpio.ReadQuery(c, &in)
		case r.needsBody:
			err = httpio.RequireJSON(c, &in, c.DataLimit(2), httpio.Strict)
		case r.body != nil:
			err = httpio.ReadJSON(c, &in, c.DataLimit(2), httpio.Strict)
		}
		if err != nil {
			return err
		}
		// A route that may wait takes its turn itself, after the wait.
		if r.method == http.MethodGet && !r.waits {
			if err := c.TakeTurn(); err != nil {
				return err
			}
		}
		out, err := serve(c, in)
		if err != nil {
			return err
		}
		if r.answer == nil {
			c.W.WriteHeader(r.status)
			return nil
		}
		return httpio.WriteJSON(c, r.status, out)
	})
}

func get(path, id, summary string) route   { return declare(http.MethodGet, path, id, summary) }
func post(path, id, summary string) route  { return declare(http.MethodPost, path, id, summary) }
func put(path, id, summary string) route   { return declare(http.MethodPut, path, id, summary) }
func patch(path, id, summary string) route { return declare(http.MethodPatch, path, id, summary) }
func del(path, id, summary string) route   { return declare(http.MethodDelete, path, id, summary) }

func declare(method, path, id, summary string) route {
	return route{method: method, path: path, id: id, summary: summary}
}

func (r route) answering(status int) route {
	r.status = status
	return r
}

func (r route) waiting() route {
	r.waits = true
	return r
}

func (r route) idempotent() route {
	r.once = true
	return r
}

func (r route) needingBody() route {
	r.needsBody = true
	return r
}

func (r route) by(a access) route {
	r.access = a
	return r
}

func (r route) giving(media string) route {
	r.gives = media
	return r
}
