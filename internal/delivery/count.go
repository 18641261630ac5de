package delivery

import (
	"cmp"
	"context"
	"strconv"

	"go.opentelemetry.io/otel/attribute"

	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/telemetry"
)

// count hands outcomes to the statistics and the metrics once they have committed.
func (s *Service) count(tx *store.Tx, tasks []*task) {
	tx.OnCommit(func() {
		s.Stats.Count(func(yield func(string, *store.Outcome) bool) {
			for _, t := range tasks {
				if !yield(t.Account, &t.outcome) {
					return
				}
			}
		})
		for _, t := range tasks {
			s.measure(t)
		}
	})
}

func (s *Service) measure(t *task) {
	a := &t.outcome.Attempt
	if t.skipped.reason != notSkipped {
		return
	}
	if a.Number == 0 {
		s.Metrics.Unsent.Inc()
		return
	}
	s.Metrics.Attempts[t.outcome.Status].Inc()
	s.Metrics.AttemptTime.Observe(a.Duration.Seconds())
	if a.Number == 1 {
		s.Metrics.Lag.Observe(max(a.At.Sub(t.event.At), 0).Seconds())
	}
}

// countOpened adds deliveries to the backlog once they have committed.
func (s *Service) countOpened(tx *store.Tx, n int) { tx.OnCommit(func() { s.Stats.Opened(n) }) }

// countEvent takes in an event that has committed.
func (s *Service) countEvent(deliveries int) {
	s.Stats.Opened(deliveries)
	s.Metrics.Events.Inc()
	s.Metrics.Deliveries.Add(float64(deliveries))
}

func (t *task) endSpan(span telemetry.Span, a egress.Answer) {
	failure := ""
	if !succeeded(a) {
		failure = cmp.Or(a.Error, strconv.Itoa(a.Status))
	}
	span.End(failure, attribute.String("ringback.account", t.Account), attribute.String("ringback.event.id", t.event.String()),
		attribute.String("ringback.event.type", t.Type), attribute.String("ringback.delivery.id", t.ID().String()),
		attribute.Int64("ringback.attempt", t.Last.Number+1), attribute.String("url.full", t.to.url.String()), attribute.Int("http.response.status_code", a.Status))
}

// Gauges returns the numbers of this node's lanes.
func (s *Service) Gauges() []telemetry.Gauge {
	return []telemetry.Gauge{{
		Name: "backlog_age_seconds", Label: "receiver", Read: s.backlogAge,
		Help: "How long the oldest first attempt on this node has waited, by whether its receiver is answering, failing or paused.",
	}}
}

func (s *Service) backlogAge(ctx context.Context, set telemetry.Setter) error {
	states, now := s.dispatcher.states(), s.Store.Now()
	for _, state := range []string{"answering", "failing", "paused"} {
		oldest, err := s.Store.OldestPending(ctx, states[state])
		if err != nil {
			return err
		}
		set(max(now.Sub(cmp.Or(oldest, now)), 0).Seconds(), state)
	}
	return nil
}

// states returns the lanes that have work, by how their receivers are.
func (d *dispatcher) states() map[string][]int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	lanes := map[string][]int64{}
	for id, l := range d.lanes {
		state := "answering"
		if l.paused {
			state = "paused"
		} else if l.failures > 0 || l.awaitsRetry() {
			state = "failing"
		}
		lanes[state] = append(lanes[state], id)
	}
	return lanes
}
