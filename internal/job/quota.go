package job

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/wire"
)

// reserve takes (+1) or settles (-1) a job's unit. All three periods are
// counted always, so a quota that is set or changed later is right at once.
func reserve(tx *store.Tx, j *store.Job, change int64) {
	if change > 0 {
		j.Admitted = tx.Now()
	}
	periods := []string{account.PeriodOf(wire.Day, j.Admitted), account.PeriodOf(wire.Month, j.Admitted), account.PeriodOf(wire.Total, j.Admitted)}
	tx.LoadTallies(j.Account, periods...)
	for _, period := range periods {
		t := tx.Tally(j.Account, period)
		t.Reserved += change
		if j.Status == wire.JobSucceeded {
			t.Used++
		}
		tx.PutTally(t)
	}
}

// verdict returns the status that the quota gives the account's next job.
func verdict(tx *store.Tx, a *store.Account) wire.JobStatus {
	if a.Quota.Period == "" {
		return wire.JobQueued
	}
	switch t := tx.Tally(a.ID, account.PeriodOf(a.Quota.Period, tx.Now())); {
	case t.Used >= a.Quota.Jobs:
		return wire.JobQuotaExceeded
	case t.Used+t.Reserved >= a.Quota.Jobs:
		return wire.JobQuotaPending
	}
	return wire.JobQueued
}

// isRefused reports whether the account's quota is used up, so that its next job needs no input.
func isRefused(tx *store.Tx, id string) bool {
	a, _ := tx.Account(id)
	return verdict(tx, &a) == wire.JobQuotaExceeded
}

// quotaExceeded is [isRefused] ahead of a write, which may yet find otherwise.
func (s *Service) quotaExceeded(ctx context.Context, id string) (bool, error) {
	a, err := s.Store.Account(ctx, id)
	if a == nil || a.Quota.Period == "" {
		return false, err
	}
	t, err := s.Store.Tally(ctx, id, account.PeriodOf(a.Quota.Period, s.Store.Now()))
	return t.Used >= a.Quota.Jobs, err
}

// admit queues, holds or refuses a job. Its input is there, unless it is refused.
func (s *Service) admit(tx *store.Tx, j *store.Job) (wire.Job, error) {
	a, _ := tx.Account(j.Account)
	status := verdict(tx, &a)
	if status == wire.JobQueued && a.Held > 0 && j.Status != wire.JobQuotaPending {
		status = wire.JobQuotaPending // the jobs held before it go first
		tx.Signal(store.QuotaChanged)
	}
	switch status {
	case wire.JobQueued:
		return s.announce(tx, j, status)
	case wire.JobQuotaExceeded:
		v, err := s.finish(tx, j, status, wire.CodeQuotaExceeded, exhausted(a.Quota, tx.Now()))
		return v, cmp.Or(err, s.alertIfExhausted(tx, j.Account))
	default:
		s.move(tx, j, status)
		return s.view(j), nil
	}
}

func exhausted(q wire.Quota, now store.Instant) string {
	if q.Period == wire.Total {
		return fmt.Sprintf("the account's quota of %d jobs is used up; ask the operator for more", q.Jobs)
	}
	return fmt.Sprintf("the account's quota of %d jobs a %s is used up; it resets at %s", q.Jobs, q.Period, account.PeriodEnd(q.Period, now))
}

// alertIfExhausted tells the operator once for each period and size of quota.
func (s *Service) alertIfExhausted(tx *store.Tx, id string) error {
	a, _ := tx.Account(id)
	if verdict(tx, &a) != wire.JobQuotaExceeded {
		return nil
	}
	t := tx.Tally(id, account.PeriodOf(a.Quota.Period, tx.Now()))
	if t.Alerted == a.Quota.Jobs+1 {
		return nil
	}
	t.Alerted = a.Quota.Jobs + 1
	tx.PutTally(t)
	return s.Events.Alert(tx, wire.AlertQuotaExhausted, wire.Alert{Account: id, Quota: &a.Quota, Message: exhausted(a.Quota, tx.Now())})
}

// Releasing is the background work that settles held jobs, oldest first, when
// a reservation ends, a quota changes or a period begins.
func (s *Service) Releasing() chore.Chore {
	return chore.Chore{Name: "release held jobs", Single: true, Every: 5 * time.Second, Wake: store.QuotaChanged, Step: func(ctx context.Context) (more bool, err error) {
		accounts, err := s.Store.AccountsWithHeldJobs(ctx)
		for _, id := range accounts {
			moved, releaseErr := decideAround(s, store.Of(id), func(tx *store.Tx) (int, error) { return s.release(ctx, tx, id) })
			more, err = more || moved > 0, cmp.Or(err, releaseErr)
		}
		return more, err
	}}
}

func (s *Service) release(ctx context.Context, tx *store.Tx, id string) (moved int, err error) {
	a, _ := tx.Account(id)
	if verdict(tx, &a) == wire.JobQuotaPending {
		return 0, nil
	}
	held, err := tx.HeldJobs(ctx, id, chunk)
	for ; err == nil && moved < len(held) && !tx.Full() && verdict(tx, &a) != wire.JobQuotaPending; moved++ {
		_, err = s.admit(tx, &held[moved])
	}
	return moved, err
}
