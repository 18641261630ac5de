package server

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/worker"
)

// Run serves until ctx ends or a component fails. It then stops in an order
// that loses and repeats nothing: the workers hand their jobs back, requests
// finish, and the attempts under way end and are recorded.
func (s *Server) Run(ctx context.Context) error {
	stopping, stop := context.WithCancel(ctx)
	defer stop()
	workers := newStage(ctx, stop)
	requests := newStage(ctx, stop)
	sending := newStage(ctx, stop)

	sending.start("delivery", s.deliveries.Run)
	sending.startLoop("partitions", func(ctx context.Context) { s.node.Run(ctx, s.log) })
	requests.start("HTTP", func(ctx context.Context) error {
		context.AfterFunc(ctx, s.data.Store.EndWaits)
		return s.web.serve(ctx)
	})
	workers.startLoop("fetching", s.jobs.Fetch)
	for _, c := range s.chores {
		workers.startLoop(c.Name, func(ctx context.Context) { c.Run(ctx, s.data.Store, s.log) })
	}
	s.startWorkers(workers)
	s.log.Info("listening", "url", s.URL(), "dashboard", s.URL()+"/dashboard", "docs", s.URL()+"/docs")

	<-stopping.Done()
	s.log.Info("stopping, once the requests and webhooks under way have ended")
	s.draining.Store(true)
	noticed := time.After(s.cfg.DrainDelay)
	err := workers.stop()
	<-noticed
	return errors.Join(err, requests.stop(), sending.stop(), s.close())
}

// startWorkers starts a worker for each queue that has a command or a service.
func (s *Server) startWorkers(workers *stage) {
	confinement := s.cfg.Confinement
	confinement.Secrets = s.cfg.SecretPaths()
	for name := range s.cfg.Queues {
		q := s.cfg.Queue(name)
		if !q.HasWorker() {
			continue
		}
		options := worker.Options{Name: name, Queue: q, Confinement: confinement, ServerURL: s.URL(), CAFile: s.cfg.CAFile, Log: s.log}
		workers.start("queue "+name, func(ctx context.Context) error { return worker.Run(ctx, localQueue{s.jobs}, options) })
	}
}

// stage is components that stop together.
type stage struct {
	ctx    context.Context
	cancel context.CancelFunc
	// died stops the whole server, which must not stay up without a part of itself.
	died    func()
	running sync.WaitGroup
	mu      sync.Mutex
	err     error
}

func newStage(ctx context.Context, died func()) *stage {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return &stage{ctx: ctx, cancel: cancel, died: died}
}

func (s *stage) start(name string, run func(context.Context) error) {
	s.running.Go(func() {
		defer s.died()
		err := run(s.ctx)
		if err == nil && s.ctx.Err() == nil {
			err = errors.New("it ended unasked") // a service manager restarts only what fails
		}
		if err != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.err = errors.Join(s.err, fmt.Errorf("%s: %w", name, err))
		}
	})
}

// startLoop is start for a component that deals with its own errors.
func (s *stage) startLoop(name string, run func(context.Context)) {
	s.start(name, func(ctx context.Context) error {
		run(ctx)
		return nil
	})
}

func (s *stage) stop() error {
	s.cancel()
	s.running.Wait()
	return s.err
}
