package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// checkTimeout is less than a probe's usual patience.
const checkTimeout = 2 * time.Second

// ready shows that the node can do its work. Anyone may ask, so all who ask at once share one check.
func (s *Server) ready(ctx context.Context) error {
	if s.draining.Load() {
		return problem.New(http.StatusServiceUnavailable, "", "the server is stopping")
	}
	select {
	case checked := <-s.checks.DoChan("", func() (any, error) { return nil, s.data.Check(context.WithoutCancel(ctx)) }):
		if checked.Err != nil {
			return fmt.Errorf("%w: %w", problem.ErrUnavailable, checked.Err)
		}
		return nil
	case <-time.After(checkTimeout):
		return fmt.Errorf("%w: no answer in %s", problem.ErrUnavailable, checkTimeout)
	}
}

func (s *Server) gauges() []telemetry.Gauge {
	db := s.data.Store
	count := func(name, help string, read func(context.Context) (int64, error)) telemetry.Gauge {
		return telemetry.Gauge{Name: name, Help: help, Read: func(ctx context.Context, set telemetry.Setter) error {
			n, err := read(ctx)
			set(float64(n))
			return err
		}}
	}
	return []telemetry.Gauge{
		count("ready", "1 if /readyz passes.", func(ctx context.Context) (n int64, _ error) {
			if s.ready(ctx) == nil {
				n = 1
			}
			return n, nil
		}),
		count("nodes", "Nodes of the installation.", func(context.Context) (int64, error) { return int64(len(db.Membership().Nodes)), nil }),
		count("partitions", "Those of the 256 that this node owns.", func(context.Context) (int64, error) { return int64(len(db.Owned())), nil }),
		count("backlog", "Unfinished deliveries of all nodes, as last sampled.", func(ctx context.Context) (int64, error) { return db.Gauge(ctx, store.Backlog) }),
		count("rejected_events", "Rejections that the operator has neither retried nor deleted.", db.CountRejections),
	}
}
