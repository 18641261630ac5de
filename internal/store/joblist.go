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

var (
	unfinishedStatuses = []string{string(wire.JobPending), string(wire.JobQuotaPending), string(wire.JobQueued), string(wire.JobRunning)}
	jobStatuses        = append([]string{string(wire.JobSucceeded), string(wire.JobFailed), string(wire.JobCanceled), string(wire.JobQuotaExceeded)}, unfinishedStatuses...)
)

// Jobs lists jobs, newest first.
func (r Reader) Jobs(ctx context.Context, f JobFilter, w Window) (Page[Job], error) {
	if f == (JobFilter{}) {
		return jobs.newest(ctx, r, newWhere(), w)
	}
	return jobs.newestOf(ctx, r, r.runsOfJobs(f, jobStatuses), w)
}

// UnfinishedJobs is [Reader.Jobs] for the seqs of those that have not finished. It may return one more than the limit.
func (r Reader) UnfinishedJobs(ctx context.Context, f JobFilter, w Window) ([]int64, error) {
	m := r.runsOfJobs(f, unfinishedStatuses)
	query := jobs.newestKeys(r.dialect, m, w)
	return values[int64](ctx, r, query, m.match.args...)
}

// runsOfJobs has a run for each status of each queue that a filter selects.
func (d dialect) runsOfJobs(f JobFilter, statuses []string) merge {
	if f.Status != "" {
		statuses = []string{string(f.Status)}
	}
	match := newWhere()
	queues := match.another()
	addIf(queues, "queues.name =", f.Queue)
	account := "CAST(" + match.arg(f.Account) + " AS text)"
	each := d.eachText(match.arg(driver.ListOf(statuses)))
	m := merge{
		runs:    "SELECT " + account + " AS account, queues.name AS queue, each.value AS status FROM ringback.queues, " + each + " " + queues.String(),
		index:   "jobs_by_account",
		leading: []string{"account", "queue", "status"},
		match:   match,
	}
	if f.Account == "" {
		m.index = "jobs_by_queue"
		m.leading = m.leading[1:]
	}
	return m
}
