// Package chore runs background work in chunks, so that other writes come between them.
package chore

import (
	"context"
	"log/slog"
	"time"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store"
)

// Chore is work whose state is all in the database, so that it resumes after a crash.
type Chore struct {
	Name string
	// Every is the longest rest. A signal of Wake, if set, ends a rest early.
	Every time.Duration
	Wake  cluster.Topic
	// Single has one node do it for all.
	Single bool
	// Step does one chunk, and reports whether there is more to do.
	Step func(ctx context.Context) (more bool, err error)
}

// Run works until ctx ends. A step that fails, as all do while the disk is full, is tried again after a rest.
func (c Chore) Run(ctx context.Context, s *store.Store, log *slog.Logger) {
	woken, stop := s.Watch(c.Wake)
	defer stop()
	rested := s.Clock().NewTimer(c.Every)
	defer rested.Stop()
	failing := false
	for ctx.Err() == nil {
		rested.Reset(c.Every)
		if !c.Single || s.Leads() {
			more, err := c.Step(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				log.Error("background work failed and will be tried again", "work", c.Name, "error", err)
			}
			failing = err != nil
			if more && !failing {
				continue
			}
		}
		select {
		case <-rested.Chan():
		case <-woken:
		case <-ctx.Done():
		}
	}
}
