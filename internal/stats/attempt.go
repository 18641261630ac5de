package stats

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// restPerCell spaces the saves out as they grow, so that thousands of busy
// endpoints make the charts lag, by a minute at most, and not the deliveries.
const restPerCell = 10 * time.Millisecond

// cell is the key of a row of traffic.
type cell struct {
	store.Series
	store.Bucket
}

func add(sums map[cell]store.Traffic, c cell, t store.Traffic) {
	sum := sums[c]
	sums[c] = store.Traffic{
		Series: c.Series, Bucket: c.Bucket,
		Succeeded: sum.Succeeded + t.Succeeded, Failed: sum.Failed + t.Failed, Micros: sum.Micros + t.Micros,
	}
}

// Count takes outcomes that have committed, each with its account.
func (s *Service) Count(outcomes iter.Seq2[string, *store.Outcome]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for account, o := range outcomes {
		if o.Due == store.Ended {
			s.opened.Add(-1)
		}
		if o.Attempt.Number == 0 {
			continue
		}
		t := store.Traffic{Failed: 1, Micros: o.Attempt.Duration.Microseconds()}
		if o.Status == wire.DeliverySucceeded {
			t.Succeeded = 1
			t.Failed = 0
		}
		// Callbacks have no chart of their own, and count for their account alone.
		add(s.attempts, cell{store.Series{Account: account, Lane: max(o.Lane, store.NoLane)}, store.BucketOf(o.Attempt.At, grains[0].width)}, t)
	}
}

func (s *Service) attemptsAreDue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.store.Now().Sub(s.saved).Abs() >= min(time.Duration(len(s.attempts))*restPerCell, time.Minute)
}

func (s *Service) saveAttempts() error {
	s.mu.Lock()
	counted := s.attempts
	s.attempts = map[cell]store.Traffic{}
	s.saved = s.store.Now()
	s.mu.Unlock()

	for rows := range slices.Chunk(rollUp(counted), chunk) {
		scope := store.Task(task)
		for _, t := range rows {
			if t.Account != "" {
				scope.Accounts = append(scope.Accounts, t.Account)
			}
		}
		err := s.store.Write(scope, func(tx *store.Tx) error {
			for _, t := range rows {
				if t.Account == "" || exists(tx, t.Account) {
					tx.AddTraffic(t)
				}
			}
			return nil
		})
		if err != nil {
			return err // the counts are dropped, since a commit that failed may yet have reached the disk
		}
	}
	return nil
}

func exists(tx *store.Tx, account string) bool {
	a, ok := tx.Account(account)
	return ok && !a.Deleting
}

// rollUp adds each count to its endpoint, its account and the total, in every grain.
// The rows come sorted, so that a write has few accounts.
func rollUp(counted map[cell]store.Traffic) []store.Traffic {
	sums := map[cell]store.Traffic{}
	for _, t := range counted {
		for _, series := range slices.Compact([]store.Series{t.Series, {Account: t.Account}, {}}) {
			for _, g := range grains {
				add(sums, cell{series, store.BucketOf(t.Began, g.width)}, t)
			}
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b store.Traffic) int {
		return cmp.Or(cmp.Compare(a.Account, b.Account), cmp.Compare(a.Lane, b.Lane), cmp.Compare(a.Width, b.Width), cmp.Compare(a.Began, b.Began))
	})
}
