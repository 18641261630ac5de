package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// reaper takes jobs from workers that are silent or out of time.
type reaper struct {
	*Service
	// No worker could renew while the server or its database was down, so each gets the grace to, from graceBegan on.
	grace      time.Duration
	graceBegan store.Instant
	wasDown    bool
}

// Reaping is that background work.
func (s *Service) Reaping() chore.Chore {
	r := &reaper{Service: s, grace: min(s.Config.Lease/2, 3*time.Second), graceBegan: s.Store.Now()}
	return chore.Chore{Name: "take back lost jobs", Every: min(s.Config.Lease/10+1, time.Second), Step: r.step}
}

func (r *reaper) step(ctx context.Context) (more bool, err error) {
	// A clock that has been set back must not put off the reaping.
	passed := r.Store.Now().Sub(r.graceBegan)
	if passed >= 0 && passed < r.grace {
		return false, nil
	}
	r.graceBegan = 0
	more, err = decideAround(r.Service, store.Scope{}, func(tx *store.Tx) (bool, error) {
		if r.wasDown {
			return false, nil // this write only shows whether the database is back
		}
		lapsed, err := tx.LapsedJobs(ctx, chunk)
		for i := 0; i < len(lapsed) && !tx.Full(); i++ {
			err = cmp.Or(err, r.reap(tx, &lapsed[i]))
		}
		return len(lapsed) > 0, err
	})
	isDown := errors.Is(err, problem.ErrUnavailable)
	if r.wasDown && !isDown {
		r.graceBegan = r.Store.Now()
	}
	r.wasDown = isDown
	return more, err
}

func (s *Service) reap(tx *store.Tx, j *store.Job) (err error) {
	// Only a lease that was renewed past the time limit shows a worker that was alive to the end.
	renewed := j.LeaseExpires.Add(-s.Config.Lease)
	if renewed >= s.deadline(j) {
		return s.timeOut(tx, j)
	}
	// The job has waited out the lease, so it needs no back-off.
	lost := wire.Failure{Code: wire.CodeWorkerLost, Message: fmt.Sprint("the worker was lost, in run ", j.Runs), Retry: true, RetryAfter: new(0.0)}
	_, err = s.endRun(tx, j, lost)
	return err
}

func (s *Service) timeOut(tx *store.Tx, j *store.Job) error {
	_, err := s.finish(tx, j, wire.JobFailed, wire.CodeTimeout, fmt.Sprint("the job ran past its time limit of ", s.Config.Queue(j.StepQueue).Timeout))
	return err
}
