package job

import (
	"context"

	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

func (s *Service) fetch(ctx context.Context, id store.ID) error {
	j, err := s.Store.Job(ctx, id)
	if j == nil || j.Status != wire.JobPending {
		return err
	}
	j.JobContent = store.JobContent{FileURL: j.FileURL} // the rest may be large, and the fetch long
	refused, err := s.refuseUnfetched(ctx, j)
	if refused || err != nil {
		return err
	}
	files, err := s.download(ctx, j)
	defer s.Discard(files...)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		err = s.admitFetched(ctx, id, files)
	}
	if !failsTheJob(err) {
		return err
	}
	message := "the file could not be fetched: " + text(err.Error())
	return s.changePending(id, func(tx *store.Tx, j *store.Job) error {
		_, err := s.finish(tx, j, wire.JobFailed, wire.CodeFetchFailed, message)
		return err
	})
}

// changePending runs a write on a job, unless it has been canceled or deleted.
func (s *Service) changePending(id store.ID, decide func(*store.Tx, *store.Job) error) error {
	_, err := decideAround(s, scopeOf(id), func(tx *store.Tx) (none struct{}, err error) {
		j, ok := tx.Job(id)
		if !ok || j.Status != wire.JobPending {
			return none, nil
		}
		return none, decide(tx, &j)
	})
	return err
}

// refuseUnfetched ends a job whose account has used up its quota since the submit, and spares its download.
func (s *Service) refuseUnfetched(ctx context.Context, pending *store.Job) (refused bool, err error) {
	a, err := s.Store.Account(ctx, pending.Account)
	if a == nil || a.Quota.Period == "" {
		return false, err
	}
	err = s.changePending(pending.ID, func(tx *store.Tx, j *store.Job) (err error) {
		refused = isRefused(tx, j.Account)
		if refused {
			_, err = s.admit(tx, j)
		}
		return err
	})
	return refused, err
}

func (s *Service) admitFetched(ctx context.Context, id store.ID, files []Upload) error {
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return err
	}
	err = s.changePending(id, func(tx *store.Tx, j *store.Job) error {
		if err := s.setInputs(tx, j, "", files, free); err != nil {
			return err
		}
		j.FileURL = nil
		j.FileName = files[0].Name
		if j.Deduplicate {
			j.ContentHash = files[0].Hash
		}
		_, err := s.admit(tx, j)
		return err
	})
	keepIfUnsure(err, files)
	return err
}
