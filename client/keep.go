package client

import (
	"context"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// keepAfter is how long a job runs before its lease is looked after. Short jobs
// are the ones where overhead shows, and they end first.
const keepAfter = 200 * time.Millisecond

// keep renews and watches the lease, and calls abort if it is lost, until the
// returned function is called.
func (t *Task) keep(ctx context.Context, lease time.Duration, abort context.CancelCauseFunc) (stop func()) {
	// A handler that was told to stop still holds its job while it winds down.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	// Two renewals in a row may fail without the lease running out.
	every := max(lease/3, 10*time.Millisecond)

	var keepers sync.WaitGroup
	keepers.Add(1)
	start := time.AfterFunc(min(keepAfter, every), func() {
		defer keepers.Done()
		keepers.Go(func() { t.watch(ctx, abort) })
		t.renew(ctx, every, abort)
	})
	return func() {
		cancel()
		neverStarted := start.Stop()
		if !neverStarted {
			keepers.Wait()
		}
	}
}

func (t *Task) renew(ctx context.Context, every time.Duration, abort context.CancelCauseFunc) {
	pause := every - min(keepAfter, every)
	for {
		sleep(ctx, pause)
		if ctx.Err() != nil {
			return
		}
		try, cancel := context.WithTimeout(ctx, max(every, retryPause))
		_, err := t.loop.Queue.Progress(try, t.Lease, wire.Progress{})
		cancel()
		switch {
		case lost(err):
			abort(err)
			return
		case err != nil:
			pause = min(every, retryPause)
		default:
			pause = every
		}
	}
}

// watch hears of a cancel at once, where renew would take a third of the lease.
func (t *Task) watch(ctx context.Context, abort context.CancelCauseFunc) {
	for ctx.Err() == nil {
		began := time.Now()
		err := t.loop.Queue.Watch(ctx, t.Lease, claimWait)
		if lost(err) {
			abort(err)
			return
		}
		sleep(ctx, retryPause-time.Since(began))
	}
}
