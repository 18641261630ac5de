// Package stats owns the numbers behind the dashboard: attempts over time, the
// backlog, the depth of the queues, and which workers are alive.
//
// Each node counts in memory and adds to shared rows every few seconds, so
// counting costs a delivery no write, and a chart reads no history. A crash
// loses the counts that were waiting, and nothing else.
package stats

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
)

const (
	saveEvery = 3 * time.Second
	// chunk is how many rows go in one write, which delays the writes behind it.
	chunk = 64
)

// Nodes take turns at the rows that they all add to, which could otherwise deadlock.
const task = "statistics"

var saving = store.Task(task)

// grains are the widths of the buckets, and how long each is kept.
var grains = []struct{ width, keep time.Duration }{{time.Minute, 2 * time.Hour}, {time.Hour, 8 * 24 * time.Hour}}

// Service is the statistics of one installation.
type Service struct {
	store *store.Store
	// lease is the longest that a busy worker may be silent.
	lease time.Duration
	// opened is by how much this node has changed the backlog since the last sample.
	opened atomic.Int64

	mu       sync.Mutex
	attempts map[cell]store.Traffic
	saved    store.Instant
	workers  map[post]store.Worker
}

// New returns the service. lease is the setting of that name.
func New(s *store.Store, lease time.Duration) *Service {
	return &Service{store: s, lease: lease, attempts: map[cell]store.Traffic{}, workers: map[post]store.Worker{}}
}

// Chores returns the background work.
func (s *Service) Chores() []chore.Chore {
	return []chore.Chore{
		{Name: "save statistics", Every: saveEvery, Step: func(ctx context.Context) (bool, error) {
			if s.attemptsAreDue() {
				return false, s.Save(ctx)
			}
			return false, cmp.Or(s.saveWorkers(), s.sample(ctx))
		}},
		{Name: "expire statistics", Every: time.Minute, Single: true, Step: s.expire},
	}
}

// Save writes all that has been counted. A server calls it last when it stops.
func (s *Service) Save(ctx context.Context) error {
	return cmp.Or(s.saveAttempts(), s.saveWorkers(), s.sample(ctx))
}

func (s *Service) expire(ctx context.Context) (more bool, err error) {
	now := s.store.Now()
	for _, g := range grains {
		before := store.BucketOf(now.Add(-g.keep), g.width)
		old, err := s.store.TrafficBefore(ctx, before, chunk)
		if err != nil {
			return false, err
		}
		more = more || len(old) == chunk
		err = s.store.Write(saving, func(tx *store.Tx) error {
			for _, t := range old {
				tx.DeleteTraffic(t)
			}
			tx.DeleteLevels(store.Backlog, before)
			tx.DeleteLevels(store.QueueDepth, before)
			tx.DeleteWorkers(now.Add(-s.silence() - time.Hour))
			return nil
		})
		if err != nil {
			return false, err
		}
	}
	return more, nil
}
