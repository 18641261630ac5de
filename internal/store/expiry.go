package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// ExpiredJob is a finished job that has been kept long enough.
type ExpiredJob struct {
	Seq     int64
	Expires Instant
}

// ExpiredJobs returns the next of them after one, in the order of their expiry.
func (r Reader) ExpiredJobs(ctx context.Context, after ExpiredJob, now Instant, limit int) (Page[ExpiredJob], error) {
	fields := func(j *ExpiredJob) []any { return []any{&j.Seq, &j.Expires} }
	return scan(ctx, r, fields, nil, limit, `SELECT seq, expires FROM ringback.jobs`+r.indexedBy("jobs_by_expiry")+`
		WHERE expires > 0 AND expires BETWEEN $1 AND $2 AND (expires > $1 OR seq > $3) ORDER BY expires, seq`, after.Expires, now, after.Seq)
}

// JobLane is a lane that still has to send one of a job's events.
type JobLane struct {
	Job int64
	BusyLane
}

// UnfinishedLanes returns those of some jobs.
func (r Reader) UnfinishedLanes(ctx context.Context, jobs []int64) ([]*JobLane, error) {
	fields := func(l *JobLane) []any { return []any{&l.Job, &l.Lane, &l.Account} }
	p, err := scan(ctx, r, fields, nil, -1, `SELECT DISTINCT e.job, d.lane, d.account
		FROM ringback.events e`+r.indexedBy("events_by_job")+r.join()+`ringback.deliveries d ON d.event = e.seq
		WHERE e.job > 0 AND `+r.in("e.job", "$1")+` AND d.due + 0 >= 0`, driver.ListOf(jobs))
	return p.Rows, err
}

// JobsAt returns the first of some jobs: all of them, unless they are large.
func (tx *Tx) JobsAt(ctx context.Context, seqs []int64) ([]Job, error) {
	return tx.findJobs(ctx, len(seqs), tx.byPrimaryKey()+"WHERE "+tx.in("seq", "$1"), driver.ListOf(seqs))
}
