package job

import (
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// Cancel ends an unfinished job. Its worker, if it has one, loses the lease.
func (s *Service) Cancel(who account.Caller, id string) (v wire.Job, err error) {
	err = s.change(who, id, func(tx *store.Tx, j *store.Job) (err error) {
		switch {
		case j.Status == wire.JobCanceled:
			v = s.view(j)
		case j.Status.Final():
			err = problem.Conflict("the job has ended already, as %s", j.Status)
		default:
			v, err = s.cancel(tx, j)
		}
		return err
	})
	return v, err
}

func (s *Service) cancel(tx *store.Tx, j *store.Job) (wire.Job, error) {
	return s.finish(tx, j, wire.JobCanceled, wire.CodeCanceled, "the job was canceled")
}

// CancelAll cancels the unfinished jobs that a filter selects, newest first and a chunk in each write. If it is cut short, it can be repeated.
func (s *Service) CancelAll(ctx context.Context, who account.Caller, r wire.BulkCancel) (done wire.Canceled, err error) {
	f := store.JobFilter{Queue: r.Queue, Status: r.Status}
	f.Account, err = who.Within(r.Account)
	if err != nil {
		return done, err
	}
	if r.Status != "" && !slices.Contains(unfinished, r.Status) {
		return done, problem.Invalid("status", "must be pending, quota_pending, queued or running")
	}
	done.DryRun = r.DryRun
	w := store.Window{Since: store.At(r.Since.Time), Until: store.At(r.Until.Time), Limit: chunk}
	if r.DryRun {
		w.Limit = 10 * chunk
	}
	for {
		seqs, err := s.Store.UnfinishedJobs(ctx, f, w)
		if len(seqs) == 0 || err != nil {
			return done, err
		}
		w.After.Seq = seqs[len(seqs)-1]
		count := int64(len(seqs))
		if !r.DryRun {
			count, err = s.cancelSome(ctx, f, seqs)
		}
		if err != nil {
			return done, err
		}
		done.Count += count
	}
}

// cancelSome cancels those of some jobs that still have the filter's status, in as many writes as their size takes.
func (s *Service) cancelSome(ctx context.Context, f store.JobFilter, seqs []int64) (count int64, err error) {
	type progress struct {
		canceled int64
		left     []int64
	}
	for len(seqs) > 0 {
		p, err := decideAround(s, store.Scope{Owner: f.Account}, func(tx *store.Tx) (p progress, err error) {
			jobs, err := tx.JobsAt(ctx, seqs)
			if len(jobs) == 0 || err != nil {
				return p, err
			}
			p.left = slices.Clone(seqs)
			for i := 0; i < len(jobs) && !tx.Full(); i++ {
				j := &jobs[i]
				p.left = slices.DeleteFunc(p.left, func(seq int64) bool { return seq == j.Seq })
				if j.Status.Final() || f.Status != "" && j.Status != f.Status {
					continue
				}
				if _, err := s.cancel(tx, j); err != nil {
					return p, err
				}
				p.canceled++
			}
			return p, nil
		})
		if err != nil {
			return count, err
		}
		count += p.canceled
		seqs = p.left
	}
	return count, nil
}
