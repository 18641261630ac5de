package job

import (
	"context"
	"net/http"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/capacity"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// addAll adds a submission's jobs to a write. A file that comes twice makes one job, if they are deduplicated.
func (s *Service) addAll(ctx context.Context, tx *store.Tx, rows []store.Job, files []*Staged, free store.Stored) (accepted []Accepted, err error) {
	accepted = make([]Accepted, len(rows))
	first := map[string]int{}
	for i, j := range rows {
		twin, seen := first[j.ContentHash]
		if seen && j.ContentHash != "" {
			accepted[i] = Accepted{Job: accepted[twin].Job, Duplicate: true}
		} else {
			first[j.ContentHash] = i
			accepted[i], err = s.add(ctx, tx, j, files[i], free)
		}
		if err != nil {
			return nil, err
		}
		accepted[i].FileName = j.FileName
	}
	return accepted, nil
}

func (s *Service) add(ctx context.Context, tx *store.Tx, j store.Job, file *Staged, free store.Stored) (accepted Accepted, err error) {
	a, err := account.LockActive(tx, j.Account)
	if err != nil {
		return accepted, err
	}
	if _, ok := tx.Queue(j.Queue); !ok {
		return accepted, problem.Invalid("queue", "no queue %.70q; a queue exists once it is configured or a worker has claimed from it", j.Queue)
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
	if err := capacity.Check(&a, store.Stored{Rows: int64(max(len(j.Input), 1))}, free, capacity.NewWork); err != nil {
		return accepted, err
	}
	j.ID, j.Submitted = tx.NewID(), tx.Now()
	tx.AddJob(j)
	if err := setInput(tx, &j, file, free); err != nil {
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

// setInput gives a job its file, if its account has room. A job that is refused keeps none.
func setInput(tx *store.Tx, j *store.Job, file *Staged, free store.Stored) (err error) {
	if file == nil || isRefused(tx, j.Account) {
		return nil
	}
	a, _ := tx.Account(j.Account)
	if err := capacity.Check(&a, file.stored(), free, capacity.NewWork); err != nil {
		return err
	}
	if j.InputSize >= 0 {
		j.InputSize = file.size
	}
	j.InputFile, err = attach(tx, file)
	return err
}
