package delivery

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// count hands outcomes that have committed to the statistics and the metrics.
func (s *Service) count(tasks []*lane.Task) {
	s.Stats.Count(func(yield func(string, *store.Outcome) bool) {
		for _, t := range tasks {
			if !yield(t.Delivery.Account, &t.Outcome) {
				return
			}
		}
	})
	for _, t := range tasks {
		s.measure(t)
	}
}

func (s *Service) measure(t *lane.Task) {
	a := &t.Outcome.Attempt
	if t.Skipped() {
		return
	}
	if a.Number == 0 {
		s.Metrics.Unsent.Inc()
		return
	}
	s.Metrics.Attempts[t.Outcome.Status].Inc()
	s.Metrics.AttemptTime.Observe(a.Duration.Seconds())
	if a.Number == 1 {
		s.Metrics.Lag.Observe(max(a.At.Sub(t.Event.At), 0).Seconds())
	}
}

// countOpened adds a delivery to the backlog once it has committed.
func (s *Service) countOpened(tx *store.Tx) { tx.OnCommit(func() { s.Stats.Opened(1) }) }

// Gauges returns the numbers of this node's lanes.
func (s *Service) Gauges() []telemetry.Gauge {
	return []telemetry.Gauge{{
		Name: "backlog_age_seconds", Label: "receiver", Read: s.backlogAge,
		Help: "How long the oldest first attempt on this node has waited, by whether its receiver is answering, failing or paused.",
	}}
}

func (s *Service) backlogAge(ctx context.Context, set telemetry.Setter) error {
	states := s.Lanes.States()
	now := s.Store.Now()
	for label, lanes := range map[string][]store.LaneID{"answering": states.Answering, "failing": states.Failing, "paused": states.Paused} {
		oldest, err := s.Store.OldestPending(ctx, lanes)
		if err != nil {
			return err
		}
		set(max(now.Sub(cmp.Or(oldest, now)), 0).Seconds(), label)
	}
	return nil
}
