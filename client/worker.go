package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/wire"
)

const (
	// claimWait stays under the idle limit of common proxies.
	claimWait = 25 * time.Second
	// retryPause separates a worker's tries while the server is away.
	retryPause = time.Second
)

// Handler does one run of a job. It must return soon after ctx ends, which
// happens on a cancel, a lost lease, the run's time limit and the worker's stop.
//
// An error fails the job. The customer sees only the message of a [*Failure];
// the text of any other error goes to the job's logs.
type Handler func(ctx context.Context, t *Task) (wire.Success, error)

// Failure is a [Handler]'s error that has a message for the customer, or asks for another run,
// perhaps after RetryAfter seconds.
type Failure wire.Failure //nolint:errname // It is named after the wire type that it carries.

func (f *Failure) Error() string { return cmp.Or(f.Message, f.Code, wire.CodeWorkerFailed) }

// ErrNotReady is a [Handler]'s error when it could not begin the job. The job goes back to its queue at no
// cost of a run, so the worker's Ready must hold the next claim back until the cause is gone.
var ErrNotReady = errors.New("the worker is not ready")

var errOneFile = errors.New("the worker's Queue is no client.FilesQueue, so its jobs have one file and one output at most")

// Worker runs a [Handler] for the jobs of one queue.
type Worker struct {
	Queue Queue
	// Name is the queue's name; "default" by default.
	Name    string
	Handler Handler
	// Slots is the number of jobs that run at once; 1 by default.
	Slots int
	// SeveralFiles says that Handler reads all of a job's files, so a queue that sets no max_files takes several.
	SeveralFiles bool
	// Ready, if set, is called before each claim. It returns once Handler can do a job, or ctx has ended.
	Ready func(ctx context.Context)
	// Log is [slog.Default] by default.
	Log *slog.Logger
}

// Run works until ctx ends, then stops the handlers, hands their jobs back and
// returns nil. It waits for a server that is away, and returns an error if the
// server refuses its claims, as it does for a wrong key.
func (w Worker) Run(ctx context.Context) error {
	w.Name = cmp.Or(w.Name, "default")
	l := &loop{Worker: w, log: cmp.Or(w.Log, slog.Default()).With("queue", w.Name)}
	l.files, _ = w.Queue.(FilesQueue)
	slots, ctx := errgroup.WithContext(ctx)
	for range max(w.Slots, 1) {
		slots.Go(func() error { return l.slot(ctx) })
	}
	return slots.Wait()
}

// loop is what the slots of a running [Worker] share.
type loop struct {
	Worker
	// files is nil if Queue knows only one file.
	files FilesQueue
	log   *slog.Logger
	// away keeps an outage to two lines of log, whatever the number of slots.
	away atomic.Bool
}

// slot claims for itself, since the server counts waiting claims as live workers.
func (l *loop) slot(ctx context.Context) error {
	for ctx.Err() == nil {
		if l.Ready != nil {
			l.Ready(ctx)
		}
		var claims []wire.Claim
		err := l.persist(ctx, func() (err error) {
			claims, err = l.claim(ctx)
			return err
		})
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("claiming from queue %s: %w", l.Name, err)
		}
		for _, claim := range claims {
			l.run(ctx, claim)
		}
	}
	return nil
}

func (l *loop) claim(ctx context.Context) ([]wire.Claim, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	wait := claimWait
	if l.away.Load() {
		wait = 0 // An answer at once shows that the outage is over.
	}
	if l.files == nil {
		return l.Queue.Claim(ctx, l.Name, 1, wait)
	}
	return l.files.ClaimWith(ctx, l.Name, wire.ClaimRequest{Max: 1, SeveralFiles: l.SeveralFiles}, wait)
}

// persist repeats try until the server accepts or refuses it, or ctx ends.
func (l *loop) persist(ctx context.Context, try func() error) error {
	for {
		err := try()
		if err == nil || refused(err) {
			wasAway := l.away.CompareAndSwap(true, false)
			if wasAway {
				l.log.Info("the server answers again")
			}
			return err
		}
		if ctx.Err() != nil {
			return err
		}
		wasThere := l.away.CompareAndSwap(false, true)
		if wasThere {
			l.log.Warn("the server does not answer; trying again every second", "error", err)
		}
		sleep(ctx, retryPause)
		if ctx.Err() != nil {
			return err
		}
	}
}

// refused reports an answer that another try would not change.
func refused(err error) bool {
	s := Status(err)
	return s != 0 && s < 500 && s != http.StatusRequestTimeout && s != http.StatusTooManyRequests
}

// lost reports that a lease is no good any more. One whose job was deleted may be unknown altogether.
func lost(err error) bool {
	s := Status(err)
	return s == http.StatusConflict || s == http.StatusUnauthorized
}
