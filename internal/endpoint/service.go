// Package endpoint owns where an account's events go: its endpoints with their settings, secrets
// and filters, the callbacks that come with a job or an event, and the cache of routes made from them.
package endpoint

import (
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/sender/webhook"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// Options are what the service stands on.
type Options struct {
	Store     *store.Store
	Box       *seal.Box
	Accounts  *account.Service
	Contracts *account.Contracts
	Egress    *egress.Client
	Tracer    *telemetry.Tracer
	Limits    config.Limits
	// DisableAfter is how long an endpoint may do nothing but fail.
	DisableAfter time.Duration
}

// Service is the endpoints of one installation.
type Service struct {
	Options
	// Filters compiles and runs the endpoints' filters.
	Filters  *filter.Engine
	webhooks *webhook.Client
	routes   *lru.Cache[string, *Routes]
	// caching is locked while routes are added.
	caching sync.Mutex
	// origins are callbacks' lanes that are known to count already.
	origins *lru.Cache[store.LaneID, struct{}]
}

// New returns the service.
func New(o Options) *Service {
	// They refuse only a size of 0.
	routes, _ := lru.New[string, *Routes](20_000)
	origins, _ := lru.New[store.LaneID, struct{}](20_000)
	return &Service{
		Options:  o,
		Filters:  filter.New(),
		webhooks: &webhook.Client{Egress: o.Egress, Tracer: o.Tracer, Box: o.Box},
		routes:   routes,
		origins:  origins,
	}
}
