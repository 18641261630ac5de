// Package delivery owns what becomes of deliveries: it reads them for the scheduler in delivery/lane,
// records their outcomes, shows them in the log, and replays them. It knows nothing of jobs.
package delivery

import (
	"context"
	"log/slog"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/stats"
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
	Endpoints *endpoint.Service
	Events    *event.Service
	Lanes     *lane.Scheduler
	Stats     *stats.Service
	Metrics   *telemetry.Metrics
	Log       *slog.Logger
}

// Service is the deliveries of one installation.
type Service struct {
	Options
	outcomes outcomeQueue
}

// New returns the service. It sends for the partitions given to [Service.Own], once [Service.Run] runs.
func New(o Options) *Service {
	o.Store.Listen(o.Lanes.Notify)
	return &Service{Options: o, outcomes: outcomeQueue{arrived: make(chan struct{}, 1)}}
}

// Run sends until ctx ends, then lets the attempts under way finish and records them,
// so that a clean restart repeats nothing.
func (s *Service) Run(ctx context.Context) error {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		s.Lanes.Run(ctx, backend{s})
	}()
	return s.recordUntil(ctx, drained)
}

// Own has the service send for these partitions and no others.
// It returns the others that still have attempts under way, and signals [cluster.NodesChanged] as they end.
func (s *Service) Own(ctx context.Context, m cluster.Membership, keep []cluster.Partition) (busy []cluster.Partition, err error) {
	return s.Lanes.Own(m, keep, func() ([]*store.BusyLane, error) { return s.Store.BusyLanes(ctx) })
}
