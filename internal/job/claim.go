package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const maxClaim = 1000

// Claim leases a queue's first jobs, waiting up to wait for one. A claim makes its queue exist.
func (s *Service) Claim(ctx context.Context, who account.Caller, queue string, limit int, wait time.Duration) (claims []wire.Claim, err error) {
	if who.Role != wire.RoleWorker && !who.IsAdmin() {
		return nil, problem.Forbidden("only a worker key or an admin key may claim jobs")
	}
	if err := config.CheckQueueName(queue); err != nil {
		return nil, problem.Invalid("name", "%v", err)
	}
	if limit = cmp.Or(limit, 1); limit < 0 || limit > maxClaim {
		return nil, problem.Invalid("max", "must be from 1 to %d", maxClaim)
	}
	s.Stats.Claiming(who.Worker, queue, 0)
	defer s.Store.Idling(queue)()
	err = s.Store.Await(ctx, store.QueueFilled(queue), wait, func() (bool, error) {
		claims, err = decideAround(s, store.Scope{Queues: []string{queue}}, func(tx *store.Tx) ([]wire.Claim, error) {
			return s.claim(ctx, tx, queue, limit)
		})
		return len(claims) > 0, err
	})
	if ctx.Err() != nil { // the worker has gone, and will never hear of these
		for _, c := range claims {
			err = cmp.Or(err, s.Release(c.Lease))
		}
		return nil, err
	}
	s.Stats.Claiming(who.Worker, queue, len(claims))
	return claims, err
}

func (s *Service) claim(ctx context.Context, tx *store.Tx, queue string, limit int) (claims []wire.Claim, err error) {
	if ensureQueue(tx, queue).Waiting == 0 || ctx.Err() != nil {
		return nil, nil //nolint:nilerr // a claim that nobody waits for is not a failure
	}
	line, err := tx.NextInLine(ctx, queue, limit)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(line) && !tx.Full(); i++ {
		j := &line[i]
		l := newLease(j.ID)
		j.LeaseHash, j.Started, j.RunStarted = l.hash(), cmp.Or(j.Started, tx.Now()), tx.Now()
		j.Runs++
		j.Iteration++
		terms := s.renew(j, tx.Now())
		v, err := s.announce(tx, j, wire.JobRunning)
		if err != nil {
			return nil, err
		}
		claims = append(claims, wire.Claim{Job: v, Lease: l.String(), Traceparent: j.Trace, MaxOutputBytes: int64(s.Config.Limits.MaxFileSize), LeaseTerms: terms})
	}
	return claims, nil
}

// Reaping is the background work that takes jobs from workers that are silent or out of time.
func (s *Service) Reaping() chore.Chore {
	// No worker could renew while the server or its database was down, so each gets a moment to.
	grace := min(s.Config.Lease/2, 3*time.Second)
	const down store.Instant = -1
	begin := s.Store.Now().Add(grace)
	return chore.Chore{Name: "take back lost jobs", Every: min(s.Config.Lease/10+1, time.Second), Step: func(ctx context.Context) (bool, error) {
		// A longer wait means that the clock has been set back, which must not put off the reaping.
		if wait := begin.Sub(s.Store.Now()); wait > 0 && wait <= grace {
			return false, nil
		}
		begin = min(begin, 0)
		more, err := decideAround(s, store.Scope{}, func(tx *store.Tx) (bool, error) {
			if begin == down {
				return false, nil
			}
			lapsed, err := tx.LapsedJobs(ctx, chunk)
			for i := 0; i < len(lapsed) && !tx.Full(); i++ {
				err = cmp.Or(err, s.reap(tx, &lapsed[i]))
			}
			return len(lapsed) > 0, err
		})
		if errors.Is(err, problem.ErrUnavailable) {
			begin = down
		} else if begin == down {
			begin = s.Store.Now().Add(grace)
		}
		return more, err
	}}
}

func (s *Service) reap(tx *store.Tx, j *store.Job) (err error) {
	// Only a lease that was renewed past the time limit shows a worker that was alive to the end.
	renewed := j.LeaseExpires.Add(-s.Config.Lease)
	if renewed >= s.deadline(j) {
		return s.timeOut(tx, j)
	}
	_, err = s.endRun(tx, j, wire.Failure{Code: wire.CodeWorkerLost, Message: fmt.Sprint("the worker was lost, in run ", j.Runs), Retry: true})
	return err
}

func (s *Service) timeOut(tx *store.Tx, j *store.Job) error {
	_, err := s.finish(tx, j, wire.JobFailed, wire.CodeTimeout, fmt.Sprint("the job ran past its time limit of ", s.Config.Queue(j.Queue).Timeout))
	return err
}

// endRun runs a job again, if it may, and fails it otherwise.
func (s *Service) endRun(tx *store.Tx, j *store.Job, f wire.Failure) (wire.Job, error) {
	if !f.Retry || j.Runs >= int64(s.Config.Queue(j.Queue).Runs) {
		return s.finish(tx, j, wire.JobFailed, f.Code, f.Message)
	}
	s.requeue(tx, j)
	return s.view(j), nil
}

// requeue sends no event: job.queued comes once.
func (s *Service) requeue(tx *store.Tx, j *store.Job) {
	j.Stage, j.Percent = "", -1
	s.dropOutput(tx, j)
	s.move(tx, j, wire.JobQueued)
}
