package job

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

const (
	maxLogBytes     = 16 << 10
	maxMessageBytes = 4 << 10
	// timeoutGrace lets a worker report its own timeout, with its logs, before the server does.
	timeoutGrace = 2 * time.Second
)

// leased returns the job of a lease.
func (s *Service) leased(ctx context.Context, token string) (*store.Job, error) {
	l, err := parseLease(token)
	if err != nil {
		return nil, err
	}
	j, err := s.Store.Job(ctx, l.job())
	return j, cmp.Or(err, l.check(j))
}

// underLease runs a write on the job of a lease, unless invalid refuses the request.
func underLease[T any](s *Service, token string, invalid error, decide func(*store.Tx, *store.Job) (T, error)) (result T, err error) {
	l, err := parseLease(token)
	if err := cmp.Or(err, invalid); err != nil {
		return result, err
	}
	var late bool
	result, err = store.Decide(s.Store, scopeOf(l.job()), func(tx *store.Tx) (result T, err error) {
		j, _ := tx.Job(l.job())
		if err := l.check(&j); err != nil {
			return result, err
		}
		// Silence at the time limit may be a lost worker's. Only a call after it shows that the run took too long.
		late = tx.Now() >= s.deadline(&j).Add(timeoutGrace)
		if late {
			return result, s.timeOut(tx, &j)
		}
		return decide(tx, &j)
	})
	if late && err == nil {
		return result, errLeaseLost
	}
	return result, err
}

func (s *Service) deadline(j *store.Job) store.Instant {
	return j.RunStarted.Add(s.Config.Queue(j.StepQueue).Timeout)
}

func (s *Service) renew(j *store.Job, now store.Instant) wire.LeaseTerms {
	j.LeaseExpires = now.Add(s.Config.Lease)
	return s.terms(j, now)
}

func (s *Service) terms(j *store.Job, now store.Instant) wire.LeaseTerms {
	return wire.LeaseTerms{
		LeaseExpiresAt: j.LeaseExpires.Wire(), LeaseSeconds: s.Config.Lease.Seconds(),
		TimeoutSeconds: max(s.deadline(j).Sub(now), 0).Seconds(),
	}
}

// Watch returns a lease's terms after wait, or its loss at once. It renews nothing.
func (s *Service) Watch(ctx context.Context, token string, wait time.Duration) (terms wire.LeaseTerms, err error) {
	l, err := parseLease(token)
	if err != nil {
		return terms, err
	}
	var j *store.Job
	err = s.Store.Await(ctx, store.JobChanged(l.job().Seq), wait, func() (done bool, err error) {
		j, err = s.leased(ctx, token)
		return false, err
	})
	if err != nil {
		return terms, err
	}
	return s.terms(j, s.Store.Now()), nil
}

// Progress renews a lease and notes how far its job is.
func (s *Service) Progress(worker, token string, p wire.Progress) (wire.LeaseTerms, error) {
	invalid := problem.CheckLine("stage", *cmp.Or(p.Stage, new("")), 256)
	if p.Percent != nil && (*p.Percent < 0 || *p.Percent > 100) {
		invalid = problem.Invalid("percent", "must be from 0 to 100")
	}
	return underLease(s, token, invalid, func(tx *store.Tx, j *store.Job) (terms wire.LeaseTerms, err error) {
		terms = s.renew(j, tx.Now())
		tx.OnCommit(func() { s.Stats.Renewing(worker) })
		if p.Stage != nil {
			j.Stage = stageOf(j, *p.Stage)
		}
		j.Percent = *cmp.Or(p.Percent, &j.Percent)
		if p.NewIteration {
			j.Iteration++
			_, err = s.announce(tx, j, wire.JobRunning)
			return terms, err
		}
		tx.PutJob(*j)
		if p.Stage != nil || p.Percent != nil {
			tx.Signal(store.JobChanged(j.Seq))
		}
		return terms, nil
	})
}

// Fail ends a leased job's run badly.
func (s *Service) Fail(token string, f wire.Failure) (wire.Job, error) {
	f.Code = cmp.Or(strings.TrimSpace(f.Code), wire.CodeWorkerFailed)
	f.Message = cmp.Or(text(textfile.Head(f.Message, maxMessageBytes)), "the job failed")
	invalid := problem.CheckLine("code", f.Code, 128)
	if f.RetryAfter != nil && *f.RetryAfter < 0 {
		invalid = problem.Invalid("retry_after", "must be 0 or more seconds")
	}
	return underLease(s, token, invalid, func(tx *store.Tx, j *store.Job) (wire.Job, error) {
		j.Logs = tail(f.Logs)
		return s.endRun(tx, j, f)
	})
}

// Release hands a leased job back, as a worker does that is shutting down. It costs the job no run.
func (s *Service) Release(token string) error {
	_, err := underLease(s, token, nil, func(tx *store.Tx, j *store.Job) (struct{}, error) {
		j.Runs--
		s.requeue(tx, j)
		return struct{}{}, nil
	})
	return err
}

func tail(logs string) string { return text(textfile.Tail(logs, maxLogBytes)) }

// text makes a program's output fit to store and show.
func text(s string) string { return textfile.Storable(strings.ReplaceAll(s, "\x00", "")) }
