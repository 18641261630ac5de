package store

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ringback-dev/ringback/internal/support/problem"
)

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
	// wider is what its decision turned out to need besides.
	scope, wider Scope
	decide       func(*Tx) error
	weight       int
	err          error
	after        []func()
	done         chan struct{}
}

const (
	gatherUpTo = 256
	// maxBatchWeight is about the bytes past which a larger batch saves nothing, and only takes memory.
	maxBatchWeight = 4 << 20
	rowWeight      = 1 << 10
)

// writer commits, as one transaction, the writes that arrived during the last one.
type writer struct {
	tx      *Tx
	turns   turns
	stopped chan struct{}

	mu      sync.Mutex
	arrived sync.Cond
	waiting []*write
	closed  bool
}

func startWriter(tx *Tx) *writer {
	w := &writer{tx: tx, turns: turns{}, stopped: make(chan struct{})}
	w.arrived.L = &w.mu
	go w.run()
	return w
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
	<-wr.done
	if wr.err == nil {
		runAll(wr.after)
	}
	return wr.err
}

// runAll overlaps the waits of work such as removing a chunk's files from S3.
func runAll(all []func()) {
	if len(all) == 0 {
		return
	}
	var g errgroup.Group
	g.SetLimit(16)
	for _, f := range all {
		g.Go(func() error { f(); return nil })
	}
	_ = g.Wait() // none fails
}

func (w *writer) close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.arrived.Signal()
	<-w.stopped
	return w.tx.conn.close()
}

func (w *writer) run() {
	defer close(w.stopped)
	for waiting := w.take(); len(waiting) > 0; {
		batch, rest, err := w.commit(waiting, w.latecomers)
		if err != nil && !errors.Is(err, errAway) && !errors.Is(err, problem.ErrUnavailable) && len(batch) > 1 {
			// One write may have spoiled the batch, and must not take the others with it.
			for i := range batch {
				_, _, _ = w.commit(batch[i:i+1:i+1], func() []*write { return nil }) // the write has its error
			}
		}
		for _, wr := range batch {
			close(wr.done)
		}
		waiting = w.next(batch, rest)
	}
}

// next returns the writes for the batch after one that left some over, or none.
func (w *writer) next(batch, rest []*write) []*write {
	if len(rest) == 0 {
		clear(batch)
		clear(w.turns)
		return w.take()
	}
	w.turns.note(batch)
	clear(batch)
	w.mu.Lock()
	rest = append(rest, w.waiting...)
	w.waiting = nil
	w.mu.Unlock()
	w.turns.order(rest)
	return rest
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

// latecomers takes the writes that arrived while the batch waited for its locks, and need no others.
func (w *writer) latecomers() (late []*write) {
	if w.tx.Alone() { // it has not waited, and two batches that take turns keep node and database both busy
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = slices.DeleteFunc(w.waiting, func(wr *write) bool {
		covered := len(wr.scope.Jobs) == 0 && len(w.tx.missing(wr.scope)) == 0
		if covered {
			late = append(late, wr)
		}
		return covered
	})
	return late
}

// commit makes a batch of the first writes, all of them unless they are large.
// It sets each one's error, and returns the batch's own.
func (w *writer) commit(waiting []*write, latecomers func() []*write) (batch, rest []*write, err error) {
	began := time.Now()
	var n int
	for {
		waiting, n = w.decideSome(waiting, latecomers)
		err = w.tx.commit()
		if !errors.Is(err, errContended) {
			break
		}
	}
	batch, rest = waiting[:n], waiting[n:]
	if err != nil {
		for _, wr := range batch {
			wr.err = fmt.Errorf("%w: %w", problem.ErrUnavailable, err)
		}
		return batch, rest, err
	}
	committed := w.tx.store.options.Committed
	if committed != nil && w.tx.conn.wrote {
		committed(n, time.Since(began))
	}
	return batch, rest, nil
}

// decideSome begins a transaction and runs decisions until it is full. It returns the writes with the latecomers, and how many have run.
func (w *writer) decideSome(waiting []*write, latecomers func() []*write) (all []*write, n int) {
	tx := w.tx
	tx.begin(waiting)
	late := latecomers()
	if len(late) > 0 {
		tx.load(scopeOf(late))
		waiting = append(waiting, late...)
	}
	for n < len(waiting) && !tx.Full() {
		tx.decide(waiting[n])
		n++
	}
	return waiting, n
}
