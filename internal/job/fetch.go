package job

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/chore"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/problem"
	"github.com/ringback-dev/ringback/internal/seal"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// One account's slow server must not hold up the files of others.
const (
	maxFetches           = 64
	maxFetchesPerAccount = 4
)

// Fetch gets the input of jobs submitted by URL, until ctx ends. A job stays
// pending until its file is committed, so a fetch that is cut short starts again.
func (s *Service) Fetch(ctx context.Context) {
	var (
		fetches sync.WaitGroup
		mu      sync.Mutex
		active  = map[store.ID]bool{}
	)
	defer fetches.Wait()
	step := func(ctx context.Context) (bool, error) {
		waiting, err := s.unfetched(ctx)
		mu.Lock()
		defer mu.Unlock()
		for _, id := range waiting {
			if active[id] || len(active) >= maxFetches {
				continue
			}
			active[id] = true
			fetches.Go(func() {
				err := s.fetch(ctx, id)
				mu.Lock()
				delete(active, id)
				mu.Unlock()
				if err == nil {
					s.Store.Signal(store.FetchWanted)
				} else if ctx.Err() == nil {
					s.Log.Error("a fetched file could not be stored and will be fetched again", "job", id.String(), "error", err)
				}
			})
		}
		return false, err
	}
	chore.Chore{Name: "fetch", Every: 10 * time.Second, Wake: store.FetchWanted, Step: step}.Run(ctx, s.Store, s.Log)
}

// unfetched returns the first few waiting jobs of each of this node's accounts: every account's first before any second.
func (s *Service) unfetched(ctx context.Context) ([]store.ID, error) {
	accounts, err := s.Store.FetchingAccounts(ctx)
	var ranks [maxFetchesPerAccount][]store.ID
	for _, account := range accounts {
		if err != nil || !s.Store.Owns(store.PartitionOfAccount(account)) {
			continue
		}
		var jobs []*store.ID
		jobs, err = s.Store.UnfetchedJobs(ctx, account, maxFetchesPerAccount)
		for i, id := range jobs {
			ranks[i] = append(ranks[i], *id)
		}
	}
	slices.SortFunc(ranks[0], func(a, b store.ID) int { return cmp.Compare(a.Seq, b.Seq) })
	return slices.Concat(ranks[:]...), err
}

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

func (s *Service) fetch(ctx context.Context, id store.ID) error {
	j, err := s.Store.Job(ctx, id)
	if j == nil || j.Status != wire.JobPending {
		return err
	}
	file, err := s.download(ctx, j)
	defer s.Discard(file)
	if _, theirs := errors.AsType[fetchError](err); ctx.Err() != nil || err != nil && !theirs && problem.As(err) == nil {
		return errors.Join(ctx.Err(), err)
	}
	failure := err
	return keepIfUnsure(s.Store.Write(scopeOf(id), func(tx *store.Tx) (err error) {
		j, ok := tx.Job(id)
		if !ok || j.Status != wire.JobPending {
			return nil
		}
		if failure != nil {
			_, err = s.finish(tx, &j, wire.JobFailed, wire.CodeFetchFailed, "the file could not be fetched: "+failure.Error())
			return err
		}
		if j.InputFile, err = attach(tx, file); err != nil {
			return err
		}
		if j.FileURL = nil; j.Deduplicate {
			j.ContentHash = file.Hash
		}
		_, err = s.admit(tx, &j)
		return err
	}), file)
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
	return s.Stage(ctx, "", fetchReader{body}, j.Deduplicate)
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
