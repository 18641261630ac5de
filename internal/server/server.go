// Package server owns the wiring: it opens the data, builds the services, and
// starts and stops them in order.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/singleflight"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/native"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/api/accessful"
	"github.com/ringback-dev/ringback/internal/api/extract"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/dashboard"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/delivery"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/event/intake"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/retention"
	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/internal/worker"
)

// Options are what a server takes besides its settings. The zero value is right outside tests.
type Options struct {
	Log   *slog.Logger
	Clock clockwork.Clock
	// OwnTime has Clock stand in for the database's too.
	OwnTime  bool
	Resolver egress.Resolver
}

// Server is an installation that is open and listening.
type Server struct {
	cfg      config.Server
	log      *slog.Logger
	metrics  *telemetry.Metrics
	tracer   *telemetry.Tracer
	data     *data.Data
	adminKey string
	web      *web
	node     *cluster.Node
	jobs     *job.Service
	delivery *delivery.Service
	chores   []chore.Chore
	// closers undo Open, last first.
	closers []func() error

	checks   singleflight.Group
	draining atomic.Bool
}

// Open checks the settings, opens the data and listens. [Server.Run] serves, and closes it all.
func Open(ctx context.Context, cfg config.Server, o Options) (*Server, error) {
	s := &Server{cfg: cfg, log: cmp.Or(o.Log, slog.Default()), metrics: telemetry.NewMetrics()}
	if o.Clock == nil {
		o.Clock = clockwork.NewRealClock()
	}
	if err := s.open(ctx, o); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *Server) open(ctx context.Context, o Options) (err error) {
	// Mistakes in the settings come first, before anything is written.
	cfg := &s.cfg
	if err := cmp.Or(cfg.Check(), worker.CheckQueues(cfg.Queues)); err != nil {
		return err
	}
	offered, err := contract.Load(cfg.Contracts)
	if err != nil {
		return err
	}
	client, err := newEgress(cfg, o.Resolver)
	if err != nil {
		return err
	}
	s.onClose(client.Close)
	if s.web, err = listen(ctx, cfg, s.log); err != nil {
		return err
	}
	s.closers = append(s.closers, s.web.close)
	if s.tracer, err = telemetry.NewTracer(ctx, cfg.OTLPEndpoint, s.log); err != nil {
		return fmt.Errorf("--otlp-endpoint: %w", err)
	}
	s.onClose(s.tracer.Close)
	s.data, err = data.Open(ctx, cfg.Places, cfg.EncryptionKey, store.Options{
		Clock: o.Clock, OwnTime: o.OwnTime, NodeLease: cfg.NodeLease, Log: s.log, Committed: s.metrics.Committed,
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.data.Close)
	if s.adminKey = cfg.AdminKey; s.adminKey == "" {
		if s.adminKey, err = s.data.AdminKey(cfg.Data, cfg.EncryptionKey); err != nil {
			return err
		}
		s.log.Info("the admin key is in a file", "path", data.AdminKeyPath(cfg.Data))
	}
	return s.wire(ctx, offered, client)
}

func newEgress(cfg *config.Server, resolver egress.Resolver) (*egress.Client, error) {
	networks, err := cfg.Networks()
	if err != nil {
		return nil, err
	}
	return egress.New(egress.Options{
		AllowNetworks: networks, AllowHTTP: cfg.AllowHTTP, CAFile: cfg.CAFile, Proxy: cfg.Proxy, Resolver: resolver,
		MaxURLBytes: int(cfg.Limits.MaxURLSize), MaxIdle: cfg.Limits.MaxConnections,
		ReadBytes: int(cfg.Limits.MaxAnswerRead), KeepBytes: int(cfg.Limits.MaxAnswerKept),
	})
}

func (s *Server) wire(ctx context.Context, offered *contract.Set, client *egress.Client) error {
	contracts, err := account.PinContracts(ctx, s.data.Store, offered)
	if err != nil {
		return err
	}
	accounts, err := account.New(s.data.Store, s.data.Box, contracts, s.adminKey, s.cfg.Limits.MaxAccountRate)
	if err != nil {
		return err
	}
	statistics := stats.New(s.data.Store, s.cfg.Lease)
	s.closers = append(s.closers, func() error { return statistics.Save(context.WithoutCancel(ctx)) })
	disks := capacity.New(s.data.Store, &s.cfg)
	s.delivery, err = delivery.New(delivery.Options{
		Store: s.data.Store, Box: s.data.Box, Accounts: accounts, Contracts: contracts, Egress: client, Stats: statistics, Metrics: s.metrics, Tracer: s.tracer,
		Disks: disks, Limits: s.cfg.Limits, DisableAfter: s.cfg.DisableAfter, Log: s.log,
	})
	if err != nil {
		return err
	}
	s.jobs, err = job.New(job.Options{
		Store: s.data.Store, Blobs: s.data.Blobs, Box: s.data.Box, Accounts: accounts, Contracts: contracts,
		Delivery: s.delivery, Egress: client, Stats: statistics, Metrics: s.metrics, Tracer: s.tracer,
		Disks: disks, Config: &s.cfg, Log: s.log,
	})
	if err != nil {
		return err
	}
	if s.node, err = cluster.Join(ctx, s.data.Store, s.delivery.Own); err != nil {
		return err
	}
	sweeper := retention.Sweeper{Store: s.data.Store, Blobs: s.data.Blobs, Jobs: s.jobs, Keep: s.cfg.Retention}
	s.chores = append(sweeper.Chores(), s.jobs.Reaping(), s.jobs.Releasing(), s.jobs.Erasing(), s.delivery.Replaying(), intake.Outbox(s.delivery))
	s.chores = append(s.chores, s.jobs.Measuring(), s.delivery.SealingURLs())
	s.chores = append(s.chores, statistics.Chores()...)
	gauges := slices.Concat(s.gauges(), s.jobs.Gauges(), s.delivery.Gauges())
	if s.cfg.NATS.URL != "" {
		broker, err := intake.ConnectNATS(s.delivery, s.cfg.NATS)
		if err != nil {
			return err
		}
		s.onClose(broker.Close)
		s.chores = append(s.chores, broker.Chore())
		gauges = append(gauges, broker.Gauge())
	}
	s.metrics.Watch(gauges...)

	router := &httpio.Router{Accounts: accounts, Jobs: s.jobs, Delivery: s.delivery, Config: &s.cfg, Log: s.log, Metrics: s.metrics, Tracer: s.tracer}
	native.Register(router, s.ready)
	accessful.Register(router)
	extract.Register(router)
	if err := dashboard.Register(router, contracts, statistics); err != nil {
		return err
	}
	s.web.server.Handler = router.Handler()
	return nil
}

// URL is where this machine reaches the server.
func (s *Server) URL() string { return s.web.url }

// AdminKey is the key that was given or generated.
func (s *Server) AdminKey() string { return s.adminKey }

func (s *Server) onClose(f func()) { s.closers = append(s.closers, func() error { f(); return nil }) }

func (s *Server) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
