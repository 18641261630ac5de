package data

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const (
	// trustFor is how long one look at the store's mark stands for all puts and deletes. A new owner waits it out.
	trustFor = time.Second
	// A store is stamped within busyStamp of a change to its files, and otherwise every idleStamp.
	busyStamp = time.Second
	idleStamp = time.Minute
	// lastStampTimeout keeps a store that is away from holding up a stop.
	lastStampTimeout = 3 * time.Second
)

// guard is a file store that changes only while its database owns it. It also keeps the store's stamp fresh.
type guard struct {
	blob.Store
	db  *store.Store
	log *slog.Logger

	looks singleflight.Group
	// verified is when the last look began that found the store to be the database's.
	verified atomic.Pointer[time.Time]
	// changed says that a file has come or gone since the last stamp.
	changed atomic.Bool

	stop     context.CancelFunc
	stamping sync.WaitGroup
}

func startGuard(ctx context.Context, db *store.Store, blobs blob.Store, log *slog.Logger) (*guard, error) {
	g := &guard{Store: blobs, db: db, log: log}
	// Of two identical copies, the first to start leaves the other behind. A stamp that fails
	// is tried again later, since a server must be able to start on a full disk and make room.
	err := g.stamp(ctx)
	g.changed.Store(err != nil)
	if _, err := g.verify(ctx); err != nil {
		return nil, err
	}
	ctx, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	g.stamping.Go(func() { g.keepStamping(ctx) })
	return g, nil
}

// Put looks again when the file is whole, since an upload may outlast the ownership, and the new owner would sweep it.
func (g *guard) Put(key string, r io.Reader, also io.Writer) error {
	if err := g.mustOwn(); err != nil {
		return err
	}
	if err := g.Store.Put(key, r, also); err != nil {
		return err
	}
	g.changed.Store(true)
	if err := g.mustOwn(); err != nil {
		return errors.Join(err, g.Store.Delete(key)) // no database names the key yet
	}
	return nil
}

func (g *guard) Delete(key string) error {
	if err := g.mustOwn(); err != nil {
		return err
	}
	g.changed.Store(true)
	return g.Store.Delete(key)
}

// mustOwn wants a look that began no more than trustFor before the call. Callers share a look,
// and one who has joined a slow look that began earlier than that needs a second.
func (g *guard) mustOwn() error {
	oldest := time.Now().Add(-trustFor)
	for !g.verified.Load().After(oldest) {
		_, err, _ := g.looks.Do("", func() (any, error) { return g.verify(context.Background()) })
		if err != nil {
			return fmt.Errorf("%w: %w", problem.ErrUnavailable, err)
		}
	}
	return nil
}

// verify looks whether the store is still the database's.
func (g *guard) verify(ctx context.Context) (ownership, error) {
	began := time.Now()
	o, err := readOwnership(ctx, g.db.Reader, g.Store)
	if err != nil {
		return o, err
	}
	if err := o.check(); err != nil {
		g.verified.Store(new(time.Time))
		return o, err
	}
	g.verified.Store(&began)
	return o, nil
}

// stamp makes every copy of the database that exists so far a stale one.
func (g *guard) stamp(ctx context.Context) error {
	o, err := g.verify(ctx)
	if err != nil {
		return err
	}
	c := o.claim
	// The store catches up first. A database that counted on alone could overtake a copy that has used the store since.
	if o.stamp != c.Stamp {
		if err := g.SetNote(ctx, blob.Stamp, encode(c.Stamp)); err != nil {
			return err
		}
	}
	c.Stamp = stamp{Mark: c.Mark, Count: c.Stamp.Count + 1, Nonce: rand.Text()}
	err = g.db.Write(store.Scope{}, func(tx *store.Tx) error {
		tx.SwapFiles(o.installed.Files, encode(c))
		return nil
	})
	if err != nil {
		return err
	}
	// Another node's stamp may have been committed in place of this one, and does as well.
	o, err = g.verify(ctx)
	if err != nil {
		return err
	}
	return g.SetNote(ctx, blob.Stamp, encode(o.claim.Stamp))
}

func (g *guard) keepStamping(ctx context.Context) {
	ticker := time.NewTicker(busyStamp)
	defer ticker.Stop()
	last := time.Now()
	failing := false
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		changed := g.changed.Swap(false)
		if !changed && !failing && time.Since(last) < idleStamp {
			continue
		}
		last = time.Now()
		err := g.stamp(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			g.log.Error("the file store could not be stamped as this database's", "error", err)
		}
		failing = err != nil
	}
}

// close stamps once more, which makes stale any copy that was taken while the node ran.
func (g *guard) close() {
	g.stop()
	g.stamping.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), lastStampTimeout)
	defer cancel()
	if err := g.stamp(ctx); err != nil {
		g.log.Warn("the file store could not be stamped as this database's", "error", err)
	}
}
