package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/ringback-dev/ringback/internal/problem"
)

// Scope names the rows that a write decides on. The writer takes hold of them
// before any decision of the batch runs: accounts, then queues, each in order.
type Scope struct {
	Accounts []string
	Queues   []string
	// Jobs bring their accounts and queues with them.
	Jobs []int64
}

// Of returns the Scope of one account.
func Of(account string) Scope { return Scope{Accounts: []string{account}} }

// Write runs decide in the next batch and returns when that batch is on disk.
// If decide returns an error, none of its rows are written.
//
// All decisions run one after another, so decide must not block. It may run
// more than once, so its only effects go through tx.
func (s *Store) Write(scope Scope, decide func(tx *Tx) error) error {
	return s.writer.submit(&write{scope: scope, decide: decide, done: make(chan struct{})})
}

// Decide is [Store.Write] for a decision with a result.
func Decide[T any](s *Store, scope Scope, decide func(tx *Tx) (T, error)) (result T, err error) {
	err = s.Write(scope, func(tx *Tx) (err error) {
		result, err = decide(tx)
		return err
	})
	return result, err
}

type write struct {
	scope  Scope
	decide func(*Tx) error
	err    error
	after  []func()
	done   chan struct{}
}

const (
	gatherUpTo = 256
	// maxBatchWeight is about the bytes past which a larger batch saves nothing, and only takes memory.
	maxBatchWeight = 4 << 20
	rowWeight      = 1 << 10
)

// writer commits, as one transaction, the writes that arrived during the last one.
type writer struct {
	db      *sql.DB
	tx      *Tx
	stopped chan struct{}

	mu      sync.Mutex
	arrived sync.Cond
	waiting []*write
	closed  bool
}

func startWriter(ctx context.Context, db *sql.DB, s *Store) (*writer, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{db: db, tx: newTx(s, conn), stopped: make(chan struct{})}
	if w.tx.seq, err = s.lastSeq(ctx); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	w.arrived.L = &w.mu
	go w.run()
	return w, nil
}

func (w *writer) submit(wr *write) error {
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return fmt.Errorf("%w: the server is stopping", problem.ErrUnavailable)
	}
	w.waiting = append(w.waiting, wr)
	w.mu.Unlock()
	w.arrived.Signal()
	if <-wr.done; wr.err == nil {
		for _, f := range wr.after {
			f()
		}
	}
	return wr.err
}

func (w *writer) close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.arrived.Signal()
	<-w.stopped
	return errors.Join(w.tx.conn.close(), w.db.Close())
}

func (w *writer) run() {
	defer close(w.stopped)
	for waiting := w.take(); len(waiting) > 0; {
		batch, ok := w.commit(waiting)
		if !ok && len(batch) > 1 {
			// One write may have spoiled the batch, and must not take the others with it.
			for i := range batch {
				w.commit(batch[i : i+1])
			}
		}
		for i, wr := range batch {
			close(wr.done)
			waiting[i] = nil
		}
		if waiting = waiting[len(batch):]; len(waiting) == 0 {
			waiting = w.take()
		}
	}
}

// take waits for writes. It returns none once the writer is closed and drained.
func (w *writer) take() []*write {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.waiting) == 0 && !w.closed {
		w.arrived.Wait()
	}
	// Requests that only lack a CPU get it first, for as long as that brings more
	// writes. On an idle server it takes no time, and on a busy one it triples the batch.
	for seen := 0; seen < len(w.waiting) && len(w.waiting) < gatherUpTo; {
		seen = len(w.waiting)
		w.mu.Unlock()
		runtime.Gosched()
		runtime.Gosched()
		w.mu.Lock()
	}
	batch := w.waiting
	w.waiting = nil
	return batch
}

// commit makes a batch of the first writes, all of them unless they are large.
// It sets each one's error and reports whether the batch reached the disk.
func (w *writer) commit(waiting []*write) (batch []*write, ok bool) {
	tx, batch := w.tx, waiting
	tx.begin(waiting)
	for i, wr := range waiting {
		if tx.failure != nil {
			break
		}
		if tx.weight > maxBatchWeight {
			batch = waiting[:i]
			break
		}
		tx.write, wr.after = wr, nil
		wr.err = decideSafely(wr, tx)
		tx.settle(wr.err == nil)
	}
	err := tx.commit()
	if err != nil {
		for _, wr := range batch {
			wr.err = fmt.Errorf("%w: %w", problem.ErrUnavailable, err)
		}
	}
	return batch, err == nil
}

// decideSafely keeps a bug in one request's decision from ending everyone's service.
func decideSafely(wr *write, tx *Tx) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a decision panicked: %v\n%s", p, debug.Stack())
		}
	}()
	return wr.decide(tx)
}
