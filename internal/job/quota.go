package job

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/wire"
)

// reserve takes (+1) or settles (-1) a job's share of the quota. All three periods are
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
			t.Units += j.Units
		}
		tx.PutTally(t)
	}
}

// verdict returns the status that the quota gives the account's next job.
func verdict(tx *store.Tx, a *store.Account) wire.JobStatus {
	if a.Quota.Period == "" {
		return wire.JobQueued
	}
	return verdictOn(a.Quota, tx.Tally(a.ID, account.PeriodOf(a.Quota.Period, tx.Now())))
}

// verdictOn takes each unfinished job for one job and one unit, since its units are not known until it ends.
func verdictOn(q store.Quota, t store.Tally) wire.JobStatus {
	left := int64(math.MaxInt64)
	if q.Jobs != store.Unlimited {
		left = q.Jobs - t.Used
	}
	if q.Units != store.Unlimited {
		left = min(left, q.Units-t.Units)
	}
	switch {
	case left <= 0:
		return wire.JobQuotaExceeded
	case left <= t.Reserved:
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
func (s *Service) quotaExceeded(ctx context.Context, a *store.Account) (bool, error) {
	if a.Quota.Period == "" {
		return false, nil
	}
	t, err := s.Store.Tally(ctx, a.ID, account.PeriodOf(a.Quota.Period, s.Store.Now()))
	return verdictOn(a.Quota, t) == wire.JobQuotaExceeded, err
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
		v, err := s.finish(tx, j, status, wire.CodeQuotaExceeded, exhausted(tx, &a))
		return v, cmp.Or(err, s.alertIfExhausted(tx, j.Account))
	default:
		s.move(tx, j, status)
		return s.view(j), nil
	}
}

// exhausted names the limit that an account has reached.
func exhausted(tx *store.Tx, a *store.Account) string {
	q := a.Quota
	limit := fmt.Sprint(q.Jobs, " jobs")
	if q.Jobs == store.Unlimited || tx.Tally(a.ID, account.PeriodOf(q.Period, tx.Now())).Used < q.Jobs {
		limit = fmt.Sprint(q.Units, " units")
	}
	if q.Period == wire.Total {
		return fmt.Sprintf("the account's quota of %s is used up; ask the operator for more", limit)
	}
	return fmt.Sprintf("the account's quota of %s a %s is used up; it resets at %s", limit, q.Period, account.PeriodEnd(q.Period, tx.Now()))
}

// alertIfExhausted tells the operator once for each period and size of quota.
func (s *Service) alertIfExhausted(tx *store.Tx, id string) error {
	a, _ := tx.Account(id)
	if verdict(tx, &a) != wire.JobQuotaExceeded {
		return nil
	}
	t := tx.Tally(id, account.PeriodOf(a.Quota.Period, tx.Now()))
	size := 1 + max(a.Quota.Jobs, 0) + max(a.Quota.Units, 0)
	if t.Alerted == size {
		return nil
	}
	t.Alerted = size
	tx.PutTally(t)
	return s.Events.Alert(tx, wire.AlertQuotaExhausted, wire.Alert{Account: id, Quota: new(account.ViewQuota(a.Quota)), Message: exhausted(tx, &a)})
}

// Releasing is the background work that settles held jobs, oldest first, when
// a reservation ends, a quota changes or a period begins.
func (s *Service) Releasing() chore.Chore {
	return chore.Chore{Name: "release held jobs", Single: true, Every: 5 * time.Second, Wake: store.QuotaChanged, Step: func(ctx context.Context) (more bool, err error) {
		accounts, err := s.Store.AccountsWithHeldJobs(ctx)
		for _, id := range accounts {
			moved, releaseErr := decideAround(s, store.Of(id), func(tx *store.Tx) (int, error) { return s.release(ctx, tx, id) })
			more = more || moved > 0
			err = cmp.Or(err, releaseErr)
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
	if err != nil {
		return 0, err
	}
	for i := range held {
		if tx.Full() || verdict(tx, &a) == wire.JobQuotaPending {
			break
		}
		if _, err := s.admit(tx, &held[i]); err != nil {
			return 0, err
		}
		moved++
	}
	return moved, nil
}
