// Package event owns events: publishing, picking who gets each, the feed, the catalogue, and the messages that were rejected.
//
// An event is checked in publish.go, gets its destinations in plan.go, and is stored and handed to the lanes in emit.go.
package event

import (
	"log/slog"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/cache"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// Options are what the service stands on.
type Options struct {
	Store     *store.Store
	Box       *seal.Box
	Accounts  *account.Service
	Contracts *account.Contracts
	Endpoints *endpoint.Service
	Lanes     *lane.Scheduler
	Disks     *capacity.Disks
	Stats     *stats.Service
	Metrics   *telemetry.Metrics
	Limits    config.Limits
	Log       *slog.Logger
}

// Service is the events of one installation.
type Service struct {
	Options
	schemas *cache.Cache[string, compiledSchema]
}

// New returns the service.
func New(o Options) *Service {
	return &Service{Options: o, schemas: cache.New[string, compiledSchema](2_000)}
}
