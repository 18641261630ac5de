package server

import (
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/accessful"
	"github.com/ringback-dev/ringback/internal/api/extract"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/api/native"
	"github.com/ringback-dev/ringback/internal/api/reference"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/dashboard"
	"github.com/ringback-dev/ringback/internal/delivery"
	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/event/intake"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/retention"
	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/internal/support/chore"
)

// services are made once, each after those that it uses.
type services struct {
	contracts  *account.Contracts
	accounts   *account.Service
	stats      *stats.Service
	endpoints  *endpoint.Service
	events     *event.Service
	deliveries *delivery.Service
	jobs       *job.Service
}

func (s *Server) wire(ctx context.Context, offered *contract.Set, client *egress.Client) (err error) {
	if err := s.makeServices(ctx, offered, client); err != nil {
		return err
	}
	s.node, err = cluster.Join(ctx, s.data.Store.View, s.data.Store.Trade, s.deliveries.Own)
	if err != nil {
		return err
	}
	if err := s.addBackgroundWork(); err != nil {
		return err
	}
	return s.addRoutes()
}

func (s *Server) makeServices(ctx context.Context, offered *contract.Set, client *egress.Client) (err error) {
	db := s.data.Store
	box := s.data.Box
	limits := s.cfg.Limits
	s.contracts, err = account.PinContracts(ctx, db, offered)
	if err != nil {
		return err
	}
	s.accounts, err = account.New(db, box, s.contracts, s.adminKey, limits.MaxAccountRate)
	if err != nil {
		return err
	}
	s.stats = stats.New(db, s.cfg.Lease)
	s.closers = append(s.closers, func() error { return s.stats.Save(context.WithoutCancel(ctx)) })
	disks := capacity.New(db, &s.cfg)
	lanes := lane.New(lane.Options{
		Clock: db.Clock(), Log: s.log, Sockets: limits.MaxConnections, Memory: int(limits.MaxDeliveryHeld),
		PartitionsChanged: func() { db.Signal(cluster.NodesChanged) },
	})
	s.endpoints = endpoint.New(endpoint.Options{
		Store: db, Box: box, Accounts: s.accounts, Contracts: s.contracts, Egress: client, Tracer: s.tracer,
		Limits: limits, DisableAfter: s.cfg.DisableAfter,
	})
	s.events = event.New(event.Options{
		Store: db, Box: box, Accounts: s.accounts, Contracts: s.contracts, Endpoints: s.endpoints, Lanes: lanes,
		Disks: disks, Stats: s.stats, Metrics: s.metrics, Limits: limits, Log: s.log,
	})
	s.deliveries = delivery.New(delivery.Options{
		Store: db, Box: box, Accounts: s.accounts, Contracts: s.contracts, Endpoints: s.endpoints, Events: s.events, Lanes: lanes,
		Stats: s.stats, Metrics: s.metrics, Log: s.log,
	})
	s.jobs, err = job.New(job.Options{
		Store: db, Blobs: s.data.Blobs, Box: box, Accounts: s.accounts, Contracts: s.contracts, Endpoints: s.endpoints, Events: s.events,
		Egress: client, Disks: disks, Stats: s.stats, Metrics: s.metrics, Tracer: s.tracer, Config: &s.cfg, Log: s.log,
	})
	return err
}

// addBackgroundWork collects the chores and the gauges.
func (s *Server) addBackgroundWork() error {
	sweeper := retention.Sweeper{Store: s.data.Store, Blobs: s.data.Blobs, Jobs: s.jobs, Endpoints: s.endpoints, Keep: s.cfg.Retention}
	s.chores = slices.Concat(sweeper.Chores(), s.stats.Chores(), []chore.Chore{
		s.jobs.Reaping(), s.jobs.Releasing(), s.jobs.Starting(), s.jobs.RemovingUploads(), s.jobs.Erasing(), s.jobs.Measuring(),
		s.deliveries.Replaying(), s.deliveries.SealingURLs(), intake.Outbox(s.events),
	})
	gauges := slices.Concat(s.gauges(), s.jobs.Gauges(), s.deliveries.Gauges())
	if s.cfg.NATS.URL != "" {
		broker, err := intake.ConnectNATS(s.events, s.cfg.NATS)
		if err != nil {
			return err
		}
		s.onClose(broker.Close)
		s.chores = append(s.chores, broker.Chore())
		gauges = append(gauges, broker.Gauge())
	}
	s.metrics.Watch(gauges...)
	return nil
}

func (s *Server) addRoutes() error {
	router := httpio.NewRouter(httpio.Options{
		Accounts: s.accounts, Limits: s.cfg.Limits, ClientTimeout: s.cfg.ClientTimeout, PublicURL: s.cfg.PublicURL,
		Log: s.log, Metrics: s.metrics, Tracer: s.tracer,
	})
	sections := native.Register(router, native.Options{
		Accounts: s.accounts, Jobs: s.jobs, Endpoints: s.endpoints, Events: s.events, Deliveries: s.deliveries,
		Ready: s.ready, Metrics: s.metrics.Handler(), Limits: s.cfg.Limits, PublicURL: s.cfg.PublicURL, Log: s.log,
	})
	accessful.Register(router, accessful.Options{Accounts: s.accounts, Jobs: s.jobs, Queue: s.cfg.AccessfulQueue, Limits: s.cfg.Limits})
	extract.Register(router, extract.Options{Accounts: s.accounts, Jobs: s.jobs, Queue: s.cfg.ExtractQueue})
	docs := reference.Register(router, reference.Options{
		Accounts: s.accounts, Contracts: s.contracts, Jobs: s.jobs, Events: s.events, Name: s.cfg.Portal.Name, PublicURL: s.cfg.PublicURL,
		Sections: append(sections, accessful.Reference(), extract.Reference()),
	})
	err := dashboard.Register(router, dashboard.Options{
		Accounts: s.accounts, Jobs: s.jobs, Endpoints: s.endpoints, Events: s.events, Deliveries: s.deliveries,
		Contracts: s.contracts, Stats: s.stats, Reference: docs, Portal: s.cfg.Portal, PublicURL: s.cfg.PublicURL,
	})
	if err != nil {
		return err
	}
	s.web.server.Handler = native.AllowOrigins(s.cfg.CORSOrigin, router.Handler())
	return nil
}
