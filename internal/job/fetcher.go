package job

import (
	"context"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/chore"
	"github.com/ringback-dev/ringback/internal/support/wait"
)

// A slow server can make a fetch last as long as --fetch-timeout. So each account's first fetch
// waits for no other account, and only its further ones draw on a pool that can run out.
const (
	maxFetchingAccounts  = 2048
	maxFetchesPerAccount = 4
	maxFurtherFetches    = 64
)

// fetcher decides which files are fetched now.
type fetcher struct {
	s       *Service
	running sync.WaitGroup

	mu sync.Mutex
	// active has the jobs that are being fetched, by account, and total counts them.
	active map[string]map[store.ID]bool
	total  int
}

// Fetch gets the input of jobs submitted by URL, until ctx ends. A job stays
// pending until its file is committed, so a fetch that is cut short starts again.
func (s *Service) Fetch(ctx context.Context) {
	f := &fetcher{s: s, active: map[string]map[store.ID]bool{}}
	defer f.running.Wait()
	chore.Chore{Name: "fetch", Every: 10 * time.Second, Wake: store.FetchWanted, Step: f.step}.Run(ctx, s.Store, s.Log)
}

// step starts all the fetches of this node's accounts that may start.
func (f *fetcher) step(ctx context.Context) (more bool, err error) {
	accounts, err := f.s.Store.FetchingAccounts(ctx)
	if err != nil {
		return false, err
	}
	for _, account := range accounts {
		if !f.s.Store.Owns(cluster.PartitionOfAccount(account)) || !f.hasRoom(account) {
			continue
		}
		waiting, err := f.s.Store.UnfetchedJobs(ctx, account, maxFetchesPerAccount)
		if err != nil {
			return false, err
		}
		for _, id := range waiting {
			if f.hasRoom(account) && f.begin(account, *id) {
				f.running.Go(func() { f.run(ctx, account, *id) })
			}
		}
	}
	return false, nil
}

func (f *fetcher) hasRoom(account string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	own := len(f.active[account])
	if own == 0 {
		return len(f.active) < maxFetchingAccounts
	}
	further := f.total - len(f.active)
	return own < maxFetchesPerAccount && further < maxFurtherFetches
}

// begin reports false for a job that is being fetched already.
func (f *fetcher) begin(account string, id store.ID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.active[account][id] {
		return false
	}
	if f.active[account] == nil {
		f.active[account] = map[store.ID]bool{}
	}
	f.active[account][id] = true
	f.total++
	return true
}

// fetchAgainAfter is the rest of a fetch that has failed for a reason of the server's own, such as a full disk.
const fetchAgainAfter = 5 * time.Second

func (f *fetcher) run(ctx context.Context, account string, id store.ID) {
	err := f.s.fetch(ctx, id)
	if err != nil && ctx.Err() == nil {
		f.s.Log.Error("a fetched file could not be stored and will be fetched again", "job", id.String(), "error", err)
		_ = wait.For(ctx, fetchAgainAfter) // a stop only ends the wait
	}
	f.mu.Lock()
	f.total--
	delete(f.active[account], id)
	if len(f.active[account]) == 0 {
		delete(f.active, account)
	}
	f.mu.Unlock()
	f.s.Store.Signal(store.FetchWanted)
}
