package job

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/problem"
	"github.com/ringback-dev/ringback/internal/seal"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// fetchError is the customer's to see. Any other error is Ringback's own, and fails no job.
type fetchError struct{ error }

type fetchReader struct{ io.Reader }

func (r fetchReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && err != io.EOF {
		err = fetchError{err}
	}
	return n, err
}

// failsTheJob tells a fault of the customer's URL or limits from one of the server's, which passes.
func failsTheJob(err error) bool {
	if _, ok := errors.AsType[fetchError](err); ok {
		return true
	}
	p := problem.As(err)
	return p != nil && p.Status < http.StatusInternalServerError
}

func (s *Service) fetch(ctx context.Context, id store.ID) error {
	j, err := s.Store.Job(ctx, id)
	if j == nil || j.Status != wire.JobPending {
		return err
	}
	j.Input = nil // it may be large, and the fetch long
	refused, err := s.refuseUnfetched(ctx, j)
	if refused || err != nil {
		return err
	}
	file, err := s.download(ctx, j)
	defer s.Discard(file)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil {
		err = s.admitFetched(ctx, id, file)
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

func (s *Service) admitFetched(ctx context.Context, id store.ID, file *Staged) error {
	free, err := s.Disks.Free(ctx, capacity.NewWork)
	if err != nil {
		return err
	}
	err = s.changePending(id, func(tx *store.Tx, j *store.Job) error {
		if err := setInput(tx, j, file, free); err != nil {
			return err
		}
		j.FileURL = nil
		if j.Deduplicate {
			j.ContentHash = file.Hash
		}
		_, err := s.admit(tx, j)
		return err
	})
	return keepIfUnsure(err, file)
}

func (s *Service) download(ctx context.Context, j *store.Job) (*Staged, error) {
	raw, err := seal.Open[string](s.Box, j.FileURL)
	if err != nil {
		return nil, err
	}
	u, err := egress.Parse(raw, false)
	if err != nil {
		return nil, fetchError{err}
	}
	ctx, cancel := context.WithTimeout(ctx, s.Config.FetchTimeout)
	defer cancel()
	go s.whenNotPending(ctx, j.ID, cancel)
	body, err := s.Egress.Get(ctx, u)
	if err != nil {
		return nil, fetchError{err}
	}
	defer body.Close()
	return s.stage(ctx, staging{account: j.Account, purpose: capacity.NewWork, hashed: j.Deduplicate}, fetchReader{body})
}

// whenNotPending calls stop once a job has been canceled or deleted, unless ctx ends first.
func (s *Service) whenNotPending(ctx context.Context, id store.ID, stop func()) {
	changed, unwatch := s.Store.Watch(store.JobChanged(id.Seq))
	defer unwatch()
	for {
		if j, err := s.Store.Job(ctx, id); err == nil && (j == nil || j.Status != wire.JobPending) {
			stop()
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}
