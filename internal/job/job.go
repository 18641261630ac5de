package job

import (
	"cmp"
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

func (s *Service) find(ctx context.Context, who account.Caller, id string) (*store.Job, error) {
	if err := MayHaveJobs(who); err != nil {
		return nil, err
	}
	j, err := s.Store.Job(ctx, store.ParseID(id))
	if j == nil || !reaches(who, j.Account, j.Token) {
		return nil, cmp.Or(err, problem.NotFound("job", id))
	}
	return j, nil
}

// Get returns a job as it stands.
func (s *Service) Get(ctx context.Context, who account.Caller, id string) (wire.Job, error) {
	j, err := s.find(ctx, who, id)
	if err != nil {
		return wire.Job{}, err
	}
	return s.liveView(ctx, who, j)
}

// List lists jobs.
func (s *Service) List(ctx context.Context, who account.Caller, f wire.JobFilter) (list wire.List[wire.Job], err error) {
	f.Account, err = who.Within(f.Account)
	if err != nil {
		return list, err
	}
	if f.Status != "" && !f.Status.Final() && !slices.Contains(unfinished, f.Status) {
		return list, problem.Invalid("status", "must be pending, quota_pending, queued, running, succeeded, failed, canceled or quota_exceeded")
	}
	fetch := func(w store.Window) (store.Page[store.Job], error) {
		return s.Store.Jobs(ctx, store.JobFilter{Account: f.Account, Queue: f.Queue, Status: f.Status}, w)
	}
	return paging.List(f.Page, f.Span, fetch, func(j *store.Job) (wire.Job, error) { return s.liveView(ctx, who, j) })
}

// Delete removes a job with its files, events and deliveries, for good.
func (s *Service) Delete(ctx context.Context, who account.Caller, id string) error {
	if err := who.MustBeAdminOrAccount(); err != nil {
		return err
	}
	return s.change(who, id, func(tx *store.Tx, j *store.Job) error {
		s.Remove(tx, j)
		return s.Events.EraseJob(ctx, tx, j.ID)
	})
}

func (s *Service) change(who account.Caller, id string, decide func(*store.Tx, *store.Job) error) error {
	if err := MayHaveJobs(who); err != nil {
		return err
	}
	parsed := store.ParseID(id)
	return s.Store.Write(scopeOf(parsed), func(tx *store.Tx) error {
		j, ok := tx.Job(parsed)
		if !ok || !reaches(who, j.Account, j.Token) {
			return problem.NotFound("job", id)
		}
		return decide(tx, &j)
	})
}
