// Package delivery owns events and their way to receivers: endpoints, routing,
// lanes, attempts, retries, replay and the log. It knows nothing of jobs.
//
// An event goes from publish.go through plan.go, which picks its destinations,
// to dispatcher.go and pump.go, which decide when; attempt.go sends it and
// recorder.go stores the outcome.
package delivery

import (
	"context"
	"log/slog"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// Options are what the service stands on.
type Options struct {
	Store        *store.Store
	Box          *seal.Box
	Accounts     *account.Service
	Contracts    *account.Contracts
	Disks        *capacity.Disks
	Egress       *egress.Client
	Stats        *stats.Service
	Metrics      *telemetry.Metrics
	Tracer       *telemetry.Tracer
	Limits       config.Limits
	DisableAfter time.Duration
	Log          *slog.Logger
}

// Service sends the webhooks of one installation.
type Service struct {
	Options
	routes  *lru.Cache[string, *routes]
	schemas *lru.Cache[string, knownSchema]
	// origins are callbacks' lanes that are known to count already.
	origins    *lru.Cache[int64, struct{}]
	filters    *filter.Engine
	dispatcher *dispatcher
}

// New returns the service. It sends for the partitions given to [Service.Own], once [Service.Run] runs.
func New(o Options) (s *Service, err error) {
	s = &Service{Options: o, filters: filter.New()}
	if s.routes, err = lru.New[string, *routes](20_000); err != nil {
		return nil, err
	}
	if s.schemas, err = lru.New[string, knownSchema](2_000); err != nil {
		return nil, err
	}
	if s.origins, err = lru.New[int64, struct{}](20_000); err != nil {
		return nil, err
	}
	s.dispatcher, err = newDispatcher(s)
	return s, err
}

// Run sends until ctx ends, then lets the attempts under way finish and records them,
// so that a clean restart repeats nothing.
func (s *Service) Run(ctx context.Context) error { return s.dispatcher.run(ctx) }
