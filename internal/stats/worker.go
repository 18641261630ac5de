package stats

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// post is a worker at a queue.
type post struct{ name, queue string }

// Worker is a process that works a queue.
type Worker struct {
	Name, Queue string
	Since, Seen wire.Time
	// Claimed counts the jobs that it has taken.
	Claimed int64
}

// Claiming notes that a worker asks a queue for jobs, and how many it has got.
func (s *Service) Claiming(worker, queue string, jobs int) {
	now := s.store.Now()
	at := post{worker, queue}
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.workers[at]
	s.workers[at] = store.Worker{Name: worker, Queue: queue, Since: cmp.Or(w.Since, now), Seen: now, Claimed: w.Claimed + int64(jobs)}
}

// Renewing notes that a worker has renewed a lease, which is all that one with no free slot does.
func (s *Service) Renewing(worker string) { s.Claiming(worker, "", 0) }

func (s *Service) saveWorkers() error {
	s.mu.Lock()
	seen := slices.Collect(maps.Values(s.workers))
	clear(s.workers)
	s.mu.Unlock()
	if len(seen) == 0 {
		return nil
	}
	slices.SortFunc(seen, func(a, b store.Worker) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Queue, b.Queue)) })
	return s.store.Write(saving, func(tx *store.Tx) error {
		for _, w := range seen {
			tx.SeeWorker(w)
		}
		return nil
	})
}

// silence is how long a live worker may go unheard: an idle one's claim waits for up to a minute.
func (s *Service) silence() time.Duration { return max(s.lease, time.Minute) + 2*saveEvery }

// Workers returns the live workers, by queue and name.
func (s *Service) Workers(ctx context.Context, who account.Caller) (live []Worker, err error) {
	if err := who.MustBeAdmin("list workers"); err != nil {
		return nil, err
	}
	rows, err := s.store.Workers(ctx, s.store.Now().Add(-s.silence()))
	for _, w := range rows {
		live = append(live, Worker{w.Name, w.Queue, w.Since.Wire(), w.Seen.Wire(), w.Claimed})
	}
	return live, err
}
