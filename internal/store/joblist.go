package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/wire"
)

// JobFilter selects jobs. An empty field selects all.
type JobFilter struct {
	Account, Queue string
	Status         wire.JobStatus
}

var jobStatuses = []string{
	string(wire.JobPending), string(wire.JobQuotaPending), string(wire.JobQueued), string(wire.JobRunning),
	string(wire.JobSucceeded), string(wire.JobFailed), string(wire.JobCanceled), string(wire.JobQuotaExceeded),
}

// Jobs lists jobs, from a run for each status of each queue that the filter selects.
func (r Reader) Jobs(ctx context.Context, f JobFilter, w Window) (Page[Job], error) {
	if f == (JobFilter{}) {
		return jobs.newest(ctx, r, newWhere(), w)
	}
	statuses := jobStatuses
	if f.Status != "" {
		statuses = []string{string(f.Status)}
	}
	match := newWhere()
	queues := match.another()
	addIf(queues, "queues.name =", f.Queue)
	each := r.eachText(match.arg(driver.ListOf(statuses)))
	m := merge{
		runs:    "SELECT CAST(" + match.arg(f.Account) + " AS text) AS account, queues.name AS queue, each.value AS status FROM ringback.queues, " + each + " " + queues.String(),
		match:   match,
		index:   "jobs_by_account",
		leading: []string{"account", "queue", "status"},
	}
	if f.Account == "" {
		m.index = "jobs_by_queue"
		m.leading = m.leading[1:]
	}
	return jobs.newestOf(ctx, r, m, w)
}
