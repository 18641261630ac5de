package job

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	maxClaim = 1000
	// maxLinesAhead bounds the accounts whose first jobs a batch reads at once.
	maxLinesAhead = 64
)

// Claim leases a queue's next jobs, waiting up to wait for one. A claim makes its queue exist.
func (s *Service) Claim(ctx context.Context, who account.Caller, queue string, r wire.ClaimRequest, wait time.Duration) ([]wire.Claim, error) {
	r.Max = cmp.Or(r.Max, 1)
	if err := s.checkClaim(who, queue, r); err != nil {
		return nil, err
	}
	s.Stats.Claiming(who.Worker, queue, 0)
	defer s.Store.Idling(queue)()
	claims, err := s.awaitJobs(ctx, queue, r, wait)
	if ctx.Err() != nil { // the worker has gone, and will never hear of these
		for _, c := range claims {
			err = cmp.Or(err, s.Release(c.Lease))
		}
		return nil, err
	}
	s.Stats.Claiming(who.Worker, queue, len(claims))
	return claims, err
}

func (s *Service) checkClaim(who account.Caller, queue string, r wire.ClaimRequest) error {
	if who.Role != wire.RoleWorker && !who.IsAdmin() {
		return problem.Forbidden("only a worker key or an admin key may claim jobs")
	}
	if err := config.CheckQueueName(queue); err != nil {
		return problem.Invalid("name", "%v", err)
	}
	if steps := s.Config.Queue(queue).Steps; len(steps) > 0 {
		return problem.Invalid("name", "the queue %q is a pipeline; claim from its steps: %s", queue, strings.Join(steps, ", "))
	}
	if r.Max < 0 || r.Max > maxClaim {
		return problem.Invalid("max", "must be from 1 to %d", maxClaim)
	}
	return nil
}

// claimed is the outcome of one try.
type claimed struct {
	claims []wire.Claim
	// again says that delayed jobs have joined their lines instead, which only the next write sees.
	again bool
	// untilDue is how long it is until a delayed job may be due, or 0 if there is none.
	untilDue time.Duration
}

func (s *Service) awaitJobs(ctx context.Context, queue string, r wire.ClaimRequest, wait time.Duration) ([]wire.Claim, error) {
	due := time.AfterFunc(time.Hour, func() { s.Store.Signal(store.QueueFilled(queue)) })
	defer due.Stop()
	var got claimed
	err := s.Store.Await(ctx, store.QueueFilled(queue), wait, func() (done bool, err error) {
		got, err = s.tryClaim(ctx, queue, r, true)
		if got.again && err == nil {
			got, err = s.tryClaim(ctx, queue, r, false)
		}
		if got.untilDue > 0 {
			due.Reset(got.untilDue)
		}
		return len(got.claims) > 0, err
	})
	if err != nil {
		return nil, err
	}
	return got.claims, nil
}

func (s *Service) tryClaim(ctx context.Context, queue string, r wire.ClaimRequest, dueFirst bool) (claimed, error) {
	return decideAround(s, store.Scope{Queues: []string{queue}, Claims: r.Max}, func(tx *store.Tx) (got claimed, err error) {
		q := noteWorker(tx, queue, r.SeveralFiles)
		if q.Delayed > 0 && q.NextDue <= tx.Now() && dueFirst {
			return claimed{again: true}, s.startDue(ctx, tx, queue)
		}
		if q.Delayed > 0 {
			got.untilDue = max(q.NextDue.Sub(tx.Now()), time.Millisecond)
		}
		if q.Waiting > q.Delayed && ctx.Err() == nil {
			got.claims, err = s.claim(ctx, tx, queue, r.Max)
		}
		return got, err
	})
}

// noteWorker records what a claim shows of its queue's workers. It writes only if that is news.
func noteWorker(tx *store.Tx, queue string, severalFiles bool) store.Queue {
	q := ensureQueue(tx, queue)
	if q.Worked == 0 || q.SeveralFiles != severalFiles {
		q.Worked = tx.Now()
		q.SeveralFiles = severalFiles
		tx.PutQueue(q)
	}
	return q
}

func (s *Service) claim(ctx context.Context, tx *store.Tx, queue string, limit int) (claims []wire.Claim, err error) {
	for len(claims) < limit && !tx.Full() && ctx.Err() == nil {
		j, ok := nextJob(tx, queue)
		if !ok {
			break
		}
		c, err := s.lease(tx, &j)
		if err != nil {
			return nil, err
		}
		claims = append(claims, c)
	}
	return claims, nil
}

// nextJob returns the first job of the line whose turn it is.
func nextJob(tx *store.Tx, queue string) (store.Job, bool) {
	ready := tx.ReadyLines(queue)
	if len(ready.Turns) == 0 {
		return store.Job{}, false
	}
	accounts := nextAccounts(ready, min(max(tx.Claims(), 1), maxLinesAhead))
	line := store.LineKey{Account: accounts[0], Queue: queue}
	if !tx.HasHead(line) {
		jobsEach := (tx.Claims() + len(ready.Turns) - 1) / len(ready.Turns)
		tx.ReadHeads(queue, accounts, max(jobsEach, 1))
	}
	return tx.FirstInLine(line)
}

func (s *Service) lease(tx *store.Tx, j *store.Job) (wire.Claim, error) {
	l := newLease(j.ID)
	j.LeaseHash = l.hash()
	j.Started = cmp.Or(j.Started, tx.Now())
	j.RunStarted = tx.Now()
	j.Runs++
	j.Iteration++
	terms := s.renew(j, tx.Now())
	v, err := s.announce(tx, j, wire.JobRunning)
	limits := &s.Config.Limits
	return wire.Claim{
		Job: s.workerView(j, v), Lease: l.String(), Traceparent: j.Trace, LeaseTerms: terms,
		MaxOutputBytes: int64(limits.MaxFileSize), MaxOutputs: limits.MaxFiles,
	}, err
}
