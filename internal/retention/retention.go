// Package retention owns removal: of what has been kept long enough, of deleted
// accounts, and of files that no commit came to name.
package retention

import (
	"cmp"
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
)

// chunk is how many rows one write removes.
const chunk = 500

// Sweeper makes the background work of removal.
type Sweeper struct {
	Store     *store.Store
	Blobs     blob.Store
	Jobs      *job.Service
	Endpoints *endpoint.Service
	// Keep is the retention setting.
	Keep time.Duration
}

// Chores returns all of it.
func (s Sweeper) Chores() []chore.Chore {
	all := []chore.Chore{
		{Name: "expire jobs", Every: min(s.Keep/4+1, 10*time.Second), Step: (&jobSweep{Sweeper: s}).step},
		{Name: "expire events", Every: min(s.Keep/4+1, time.Second), Step: (&eventSweep{Sweeper: s}).step},
		{Name: "expire receipts", Every: time.Minute, Step: s.expireReceipts},
		{Name: "expire job tokens", Every: time.Minute, Step: s.expireTokens},
		{Name: "expire streams", Every: time.Hour, Step: s.expireStreams()},
		{Name: "delete accounts", Every: time.Minute, Wake: store.AccountDeleting, Step: s.deleteAccounts},
		{Name: "erase the log", Every: time.Second, Wake: store.DataErased, Step: s.eraseLog()},
		{Name: "sweep orphans", Every: time.Hour, Step: s.sweepOrphans()},
	}
	for i := range all {
		all[i].Single = true
	}
	return all
}

func (s Sweeper) expireStreams() func(context.Context) (bool, error) {
	var after *store.Stream
	return func(ctx context.Context) (more bool, err error) {
		after, err = store.Decide(s.Store, store.Scope{}, func(tx *store.Tx) (*store.Stream, error) { return tx.DeleteEmptyStreams(ctx, after, chunk) })
		return after != nil, err
	}
}

func (s Sweeper) expireReceipts(ctx context.Context) (bool, error) {
	return store.Decide(s.Store, store.Scope{}, func(tx *store.Tx) (bool, error) {
		tx.DeleteReplays(tx.Now().Add(-max(s.Keep, 24*time.Hour)))
		n, err := tx.DeleteExpiredReceipts(ctx, chunk)
		return n == chunk, err
	})
}

func (s Sweeper) expireTokens(ctx context.Context) (bool, error) {
	return store.Decide(s.Store, store.Scope{}, func(tx *store.Tx) (bool, error) {
		n, err := tx.DeleteExpiredJobTokens(ctx, chunk)
		return n > 0, err
	})
}

func (s Sweeper) deleteAccounts(ctx context.Context) (bool, error) {
	accounts, err := s.Store.DeletingAccounts(ctx)
	for _, id := range accounts {
		err = cmp.Or(err, s.Store.Write(store.Of(id), func(tx *store.Tx) error { return s.deleteSome(ctx, tx, id) }))
	}
	return len(accounts) > 0, err
}

func (s Sweeper) deleteSome(ctx context.Context, tx *store.Tx, id string) error {
	if a, _ := tx.Account(id); !a.Deleting {
		return nil // another node has finished
	}
	tokens, err := tx.DeleteJobTokensOf(ctx, id, chunk)
	if err != nil || tokens > 0 {
		return err
	}
	uploads, err := tx.UploadsOf(ctx, id, chunk)
	for i := range uploads {
		tx.EndUpload(&uploads[i])
	}
	if err != nil || len(uploads) > 0 {
		return err
	}
	jobs, err := tx.JobsOf(ctx, id, chunk)
	for i := 0; i < len(jobs) && !tx.Full(); i++ {
		s.Jobs.Remove(tx, &jobs[i])
	}
	if err != nil || len(jobs) > 0 {
		return err
	}
	events, err := tx.Read.EventsOf(ctx, id, chunk)
	tx.DeleteEvents(events)
	if err != nil || len(events) > 0 {
		return err
	}
	endpoints, err := tx.EndpointVersions(ctx, id)
	for lane := range endpoints {
		tx.DeleteEndpoint(store.EndpointID(lane))
	}
	tx.DeleteAccount(id)
	tx.Signal(store.AccountDeleted(id))
	tx.Signal(store.DataErased)
	return err
}

// sweepOrphans removes the files that a crash left: at the start all from
// before it, unless other nodes may be uploading, and later those too old for any upload to be waiting on.
func (s Sweeper) sweepOrphans() func(context.Context) (bool, error) {
	started := time.Now()
	return func(ctx context.Context) (bool, error) {
		before := time.Now().Add(-job.MaxStaging - time.Hour)
		if started.After(before) && !s.Store.Shared() {
			before = started
		}
		return false, s.Blobs.Walk(ctx, before, func(keys []string) error {
			orphans, err := s.Store.UnknownFiles(ctx, keys)
			needed, neededErr := s.Store.BackupNeedsFiles(ctx)
			if needed || neededErr != nil {
				return neededErr
			}
			for _, key := range orphans {
				err = cmp.Or(err, s.Blobs.Delete(key))
			}
			return err
		})
	}
}
