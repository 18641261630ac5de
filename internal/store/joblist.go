package store

import (
	"context"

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
		return jobs.newest(ctx, r, "", new(where), w)
	}
	statuses := jobStatuses
	if f.Status != "" {
		statuses = []string{string(f.Status)}
	}
	queues := new(where)
	addIf(queues, "queues.name = ?", f.Queue)
	m := merge{
		runs:    "SELECT CAST(? AS text) AS account, queues.name AS queue, each.value AS status FROM queues, " + r.eachText() + " " + queues.String(),
		runArgs: append([]any{f.Account, list(statuses)}, queues.args...),
		index:   "jobs_by_account",
		leading: []string{"account", "queue", "status"},
	}
	if f.Account == "" {
		m.index, m.leading = "jobs_by_queue", m.leading[1:]
	}
	return jobs.newestOf(ctx, r, m, w)
}
