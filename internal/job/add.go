package job

import (
	"cmp"
	"context"
	"net/http"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// addAll adds a submission's jobs to a write. A file that comes twice makes one job, if they are deduplicated.
func (s *Service) addAll(ctx context.Context, tx *store.Tx, drafts []draft, free store.Stored) (accepted []Accepted, err error) {
	accepted = make([]Accepted, len(drafts))
	first := map[string]int{}
	for i := range drafts {
		hash := drafts[i].row.ContentHash
		twin, seen := first[hash]
		if seen && hash != "" {
			accepted[i] = Accepted{Job: accepted[twin].Job, Duplicate: true}
		} else {
			first[hash] = i
			accepted[i], err = s.add(ctx, tx, &drafts[i], free)
		}
		if err != nil {
			return nil, err
		}
		accepted[i].FileName = drafts[i].row.FileName
	}
	return accepted, nil
}

func (s *Service) add(ctx context.Context, tx *store.Tx, d *draft, free store.Stored) (accepted Accepted, err error) {
	j := d.row
	if j.Token != 0 {
		err = spendToken(tx, d)
	}
	if err := cmp.Or(err, d.refusal, takeUploads(tx, d)); err != nil {
		return accepted, err
	}
	a, err := account.LockActive(tx, j.Account)
	if err != nil {
		return accepted, err
	}
	if err := checkQueue(tx, &a, j.Queue); err != nil {
		return accepted, err
	}
	if j.ContentHash != "" {
		// addAll has matched the files of this submission with each other.
		earlier, err := tx.Earlier.JobWithContent(ctx, j.Account, j.ContentHash)
		if err != nil {
			return accepted, err
		}
		if earlier != nil {
			return Accepted{Job: s.view(earlier), Duplicate: true}, nil
		}
	}
	if a.MaxUnfinished != store.Unlimited && a.Unfinished >= a.MaxUnfinished {
		return accepted, problem.New(http.StatusTooManyRequests, "", "the account may have %d unfinished jobs (max_unfinished); wait for one to finish, or cancel one", a.MaxUnfinished)
	}
	// A job with no input at all still takes a row.
	if err := capacity.Check(&a, store.Stored{Rows: int64(max(j.Bytes(), 1))}, free, capacity.NewWork); err != nil {
		return accepted, err
	}
	j.ID = tx.NewID()
	j.Submitted = tx.Now()
	tx.AddJob(j)
	if err := s.addFiles(tx, &j, d, free); err != nil {
		return accepted, err
	}
	if j.FileURL == nil || isRefused(tx, j.Account) {
		accepted.Job, err = s.admit(tx, &j)
		return accepted, err
	}
	s.move(tx, &j, wire.JobPending)
	tx.Signal(store.FetchWanted)
	return Accepted{Job: s.view(&j)}, nil
}

func (s *Service) addFiles(tx *store.Tx, j *store.Job, d *draft, free store.Stored) error {
	if d.source != nil {
		return s.shareSource(tx, j, d)
	}
	if err := s.checkCount(tx, j.Queue, d.field, len(d.uploads)+d.urls); err != nil {
		return err
	}
	return s.setInputs(tx, j, d.field, d.uploads, free)
}
