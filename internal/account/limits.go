package account

import (
	"cmp"
	"strings"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	maxWeight = 1000
	maxQueues = 1000
)

func isNegative(n *int64) bool { return n != nil && *n < 0 }

func checkLimits(c wire.AccountChange) error {
	switch {
	case isNegative(c.MaxUnfinished.Value):
		return problem.Invalid("max_unfinished", "must be 0 or more, or null for no limit")
	case isNegative(c.MaxRunning.Value):
		return problem.Invalid("max_running", "must be 0 or more, or null for no limit")
	case isNegative(c.MaxStoredBytes.Value):
		return problem.Invalid("max_stored_bytes", "must be 0 or more, or null for a share of the disk")
	case isNegative(c.MaxFileSize.Value):
		return problem.Invalid("max_file_size", "must be 0 or more, or null for the server's limit")
	case c.Weight.Value != nil && (*c.Weight.Value < 1 || *c.Weight.Value > maxWeight):
		return problem.Invalid("weight", "must be from 1 to %d", maxWeight)
	case len(c.Queues.Value) > maxQueues:
		return problem.Invalid("queues", "more than %d", maxQueues)
	}
	for _, name := range c.Queues.Value {
		if err := config.CheckQueueName(strings.TrimSpace(name)); err != nil {
			return problem.Invalid("queues", "%v", err)
		}
	}
	return checkQuota(c.Quota.Value)
}

func checkQuota(q *wire.Quota) error {
	switch {
	case q == nil:
		return nil
	case q.Jobs < 0:
		return problem.Invalid("quota.jobs", "must be 0 or more")
	case isNegative(q.Units):
		return problem.Invalid("quota.units", "must be 0 or more")
	case q.Period != wire.Day && q.Period != wire.Month && q.Period != wire.Total:
		return problem.Invalid("quota.period", "must be day, month or total")
	}
	return nil
}

func applyLimits(a *store.Account, c wire.AccountChange) {
	applyLimit(c.MaxUnfinished, &a.MaxUnfinished, store.Unlimited)
	applyLimit(c.MaxRunning, &a.MaxRunning, store.Unlimited)
	applyLimit(c.MaxStoredBytes, &a.MaxStored, store.Unlimited)
	applyLimit(c.MaxFileSize, &a.MaxFileSize, store.Unlimited)
	applyLimit(c.Weight, &a.Weight, 1)
	if c.Queues.Given {
		a.Queues = nil
	}
	if c.Queues.Value != nil {
		// The space keeps an empty list apart from none, which allows every queue.
		a.Queues = []byte(strings.Join(c.Queues.Value, " ") + " ")
	}
	if c.Quota.Given {
		a.Quota = storedQuota(cmp.Or(c.Quota.Value, &wire.Quota{}))
	}
}

// applyLimit sets a limit that is given, and takes null for the default.
func applyLimit(f wire.Field[*int64], limit *int64, byDefault int64) {
	if f.Given {
		*limit = *cmp.Or(f.Value, &byDefault)
	}
}

func viewLimit(n int64) *int64 {
	if n == store.Unlimited {
		return nil
	}
	return &n
}

func storedQuota(q *wire.Quota) store.Quota {
	if q.Units == nil {
		return store.Quota{Jobs: q.Jobs, Units: store.Unlimited, Period: q.Period}
	}
	return store.Quota{Jobs: cmp.Or(q.Jobs, store.Unlimited), Units: *q.Units, Period: q.Period}
}

// ViewQuota returns a quota as the API shows it.
func ViewQuota(q store.Quota) wire.Quota {
	return wire.Quota{Jobs: max(q.Jobs, 0), Units: viewLimit(q.Units), Period: q.Period}
}
