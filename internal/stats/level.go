package stats

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
)

// countedBacklog is as far as the backlog is counted. Past it the nodes add what they have
// opened and ended, which a crash or a deletion can put off until it is short enough again.
const countedBacklog = 10_000

// Opened counts deliveries that a commit has made, or started afresh.
func (s *Service) Opened(n int) { s.opened.Add(int64(n)) }

func (s *Service) sample(ctx context.Context) error {
	return cmp.Or(s.sampleBacklog(ctx), s.sampleQueues(ctx))
}

func (s *Service) sampleBacklog(ctx context.Context) error {
	opened := s.opened.Swap(0)
	counted, err := s.store.CountBacklog(ctx, countedBacklog)
	before, readErr := s.store.Gauge(ctx, store.Backlog)
	if err := cmp.Or(err, readErr); err != nil || counted == 0 && before == 0 {
		return err
	}
	return s.store.Write(saving, func(tx *store.Tx) error {
		height := counted
		if counted == countedBacklog && before+opened > counted {
			height = before + opened
			tx.MoveGauge(store.Backlog, opened)
		} else {
			tx.SetGauge(store.Backlog, height)
		}
		raise(tx, store.Backlog, height)
		return nil
	})
}

func (s *Service) sampleQueues(ctx context.Context) error {
	depth, err := s.queueDepth(ctx)
	if depth == 0 {
		return err
	}
	return s.store.Write(saving, func(tx *store.Tx) error {
		raise(tx, store.QueueDepth, depth)
		return nil
	})
}

func (s *Service) queueDepth(ctx context.Context) (depth int64, err error) {
	queues, err := s.store.Queues(ctx)
	for _, q := range queues {
		depth += q.Waiting
	}
	return depth, err
}

func raise(tx *store.Tx, gauge store.Gauge, height int64) {
	for _, g := range grains {
		tx.RaiseLevel(store.Level{Gauge: gauge, Bucket: store.BucketOf(tx.Now(), g.width), Height: height})
	}
}

// Level is a number that rises and falls.
type Level struct {
	Now int64
	// Peaks has the highest sample in each step of a period.
	Peaks []int64
}

// Levels returns the unfinished deliveries and the jobs in line, of all accounts.
func (s *Service) Levels(ctx context.Context, who account.Caller, p Period) (backlog, queued Level, err error) {
	if err := who.MustBeAdmin("see the server's load"); err != nil {
		return backlog, queued, err
	}
	backlog.Now, err = s.store.Gauge(ctx, store.Backlog)
	if err != nil {
		return backlog, queued, err
	}
	queued.Now, err = s.queueDepth(ctx)
	if err != nil {
		return backlog, queued, err
	}
	return backlog, queued, cmp.Or(s.readPeaks(ctx, &backlog, store.Backlog, p), s.readPeaks(ctx, &queued, store.QueueDepth, p))
}

func (s *Service) readPeaks(ctx context.Context, l *Level, gauge store.Gauge, p Period) error {
	rows, err := s.store.Levels(ctx, gauge, p.first)
	l.Peaks = make([]int64, p.Steps)
	l.Peaks[p.Steps-1] = l.Now
	for _, row := range rows {
		i := p.step(row.Began)
		l.Peaks[i] = max(l.Peaks[i], row.Height)
	}
	return err
}
