package store

import (
	"context"
	"time"
)

// Queue is a row of queues. Its lock covers its lines.
type Queue struct {
	Name string
	// Version rises with each change of one of its lines.
	Version int64
	// LastTurn is the turn of the line that is last to go.
	LastTurn         int64
	Waiting, Running int64
	// Delayed counts the waiting jobs that are not in line yet. None of them is due before NextDue.
	Delayed    int64
	NextDue    Instant
	AverageRun time.Duration
	// Worked is when a run last began or ended, or a worker first came. It is 0 until one has.
	Worked Instant
	// SeveralFiles says that its workers read all of a job's files.
	SeveralFiles bool
}

var queues = define("queues", 1, table[string, Queue]{
	keyOf:   func(q *Queue) string { return q.Name },
	lockKey: func(name string) Scope { return Scope{Queues: []string{name}} },
	columns: func(q *Queue) []column {
		return []column{
			{"name", &q.Name}, {"version", &q.Version}, {"last_turn", &q.LastTurn}, {"waiting", &q.Waiting}, {"running", &q.Running},
			{"delayed", &q.Delayed}, {"next_due", &q.NextDue}, {"average_run", &q.AverageRun}, {"worked", &q.Worked}, {"several_files", &q.SeveralFiles},
		}
	},
})

// Queue returns a queue.
func (tx *Tx) Queue(name string) (Queue, bool) { return tx.queues.get(name) }

// PutQueue adds or replaces a queue. Its Version stays as [Tx.PutLine] has left it.
func (tx *Tx) PutQueue(q Queue) {
	if before := tx.queues.peek(q.Name); before != nil {
		q.Version = before.Version
	}
	tx.queues.put(q)
}

// Queue returns a queue.
func (r Reader) Queue(ctx context.Context, name string) (*Queue, error) {
	return queues.get(ctx, r, name)
}

// Queues returns all queues by name.
func (r Reader) Queues(ctx context.Context) ([]*Queue, error) {
	return queues.all(ctx, r, "ORDER BY name")
}

// DueQueues returns those that may have a delayed job whose time has come.
func (r Reader) DueQueues(ctx context.Context, now Instant) ([]string, error) {
	return values[string](ctx, r, "SELECT name FROM ringback.queues WHERE delayed > 0 AND next_due <= $1", now)
}

func (d dialect) delayed() string {
	return d.indexedBy("jobs_delayed") + "WHERE status = 'queued' AND run_at > 0 AND step_queue = $1"
}

// DueJobs returns a queue's delayed jobs whose time has come, the earliest first.
func (tx *Tx) DueJobs(ctx context.Context, queue string, limit int) ([]Job, error) {
	return tx.findJobs(ctx, limit, tx.delayed()+" AND run_at <= $2 ORDER BY run_at, seq", queue, tx.now)
}

// NextDue returns the time of a queue's first delayed job, or 0.
func (r Reader) NextDue(ctx context.Context, queue string) (Instant, error) {
	return value[Instant](ctx, r, "SELECT run_at FROM ringback.jobs"+r.delayed()+" ORDER BY run_at LIMIT 1", queue)
}
