package job

import (
	"cmp"
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/wire"
)

const (
	// maxBackoff ends the doubling of a queue's back-off, unless that starts above it.
	maxBackoff = time.Hour
	// maxRetryAfter bounds the wait that a worker asks for.
	maxRetryAfter = 24 * time.Hour
	// maxDelay bounds run_at, since an unfinished job is never removed.
	maxDelay = 366 * 24 * time.Hour
)

// endRun runs a job again, if it may, and fails it otherwise.
func (s *Service) endRun(tx *store.Tx, j *store.Job, f wire.Failure) (wire.Job, error) {
	queue := s.Config.Queue(j.StepQueue)
	if !f.Retry || j.Runs >= int64(queue.Runs) {
		return s.finish(tx, j, wire.JobFailed, f.Code, f.Message)
	}
	delay := backoff(queue.Backoff, j.Runs)
	if f.RetryAfter != nil {
		seconds := min(*f.RetryAfter, maxRetryAfter.Seconds())
		delay = time.Duration(seconds * float64(time.Second))
	}
	j.RunAt = tx.Now().Add(delay)
	s.requeue(tx, j)
	return s.view(j), nil
}

// backoff returns the wait after so many failed runs.
func backoff(first time.Duration, runs int64) time.Duration {
	delay := first
	for run := int64(1); run < runs && 0 < delay && delay < maxBackoff; run++ {
		delay = min(2*delay, maxBackoff)
	}
	return delay
}

// requeue sends no event: job.queued comes once.
func (s *Service) requeue(tx *store.Tx, j *store.Job) {
	j.Stage = stageOf(j, "")
	j.Percent = -1
	s.dropFiles(tx, j, &j.Outputs)
	s.move(tx, j, wire.JobQueued)
}

// startDue puts some of a queue's delayed jobs in line, if their time has come.
func (s *Service) startDue(ctx context.Context, tx *store.Tx, queue string) error {
	due, err := tx.DueJobs(ctx, queue, chunk)
	if err != nil {
		return err
	}
	if len(due) == 0 {
		q, _ := tx.Queue(queue)
		q.NextDue, err = tx.Read.NextDue(ctx, queue)
		tx.PutQueue(q)
		return err
	}
	for i := 0; i < len(due) && !tx.Full(); i++ {
		s.move(tx, &due[i], wire.JobQueued)
	}
	return nil
}

// Starting is the background work that puts delayed jobs in line while no claim comes to do so.
func (s *Service) Starting() chore.Chore {
	return chore.Chore{Name: "start delayed jobs", Single: true, Every: time.Second, Step: func(ctx context.Context) (bool, error) {
		queues, err := s.Store.DueQueues(ctx, s.Store.Now())
		more := false
		for _, queue := range queues {
			// The database's clock decides, and this node's may be ahead of it.
			stillDue, startErr := store.Decide(s.Store, store.Scope{Queues: []string{queue}}, func(tx *store.Tx) (bool, error) {
				err := s.startDue(ctx, tx, queue)
				q, _ := tx.Queue(queue)
				return q.Delayed > 0 && q.NextDue <= tx.Now(), err
			})
			more = more || stillDue
			err = cmp.Or(err, startErr)
		}
		return more, err
	}}
}
