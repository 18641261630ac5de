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

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/data"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/telemetry"
	"github.com/ringback-dev/ringback/internal/worker"
)

// Options are what a server takes besides its settings. The zero value is right outside tests.
type Options struct {
	Log   *slog.Logger
	Clock clockwork.Clock
	// OwnTime has Clock stand in for the database's too.
	OwnTime bool
	// Strict is [store.Options.Strict].
	Strict   bool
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
	services
	chores []chore.Chore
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
	s.web, err = listen(ctx, cfg, s.log)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.web.close)
	s.tracer, err = telemetry.NewTracer(ctx, cfg.OTLPEndpoint, s.log)
	if err != nil {
		return fmt.Errorf("--otlp-endpoint: %w", err)
	}
	s.onClose(s.tracer.Close)
	s.data, err = data.Open(ctx, cfg.Places, cfg.EncryptionKey, store.Options{
		Clock: o.Clock, OwnTime: o.OwnTime, Strict: o.Strict, NodeLease: cfg.NodeLease, Log: s.log, Committed: s.metrics.Committed,
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.data.Close)
	s.adminKey = cfg.AdminKey
	if s.adminKey == "" {
		s.adminKey, err = s.data.AdminKey(cfg.Data, cfg.EncryptionKey)
		if err != nil {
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

// URL is where this machine reaches the server.
func (s *Server) URL() string { return s.web.url }

// AdminKey is the key that was given or generated.
func (s *Server) AdminKey() string { return s.adminKey }

func (s *Server) onClose(f func()) {
	s.closers = append(s.closers, func() error {
		f()
		return nil
	})
}

func (s *Server) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
