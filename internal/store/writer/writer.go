// Package writer owns group commit: the writes that arrive during one commit share the next.
// It knows nothing of what they write.
package writer

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Write is one caller's work, and its outcome.
type Write[T any] struct {
	Work T
	// Owner is the account whose turn it takes when the writer is behind, or "" for work that serves many.
	Owner string
	// Weight is about the bytes that it writes, and Err its refusal. [Batch.Decide] sets both.
	Weight int
	Err    error
	done   chan struct{}
}

// Batch is the transaction in which writes run. The writer uses one over and over, from one goroutine.
type Batch[T any] interface {
	// Begin opens it with the locks that some writes need.
	Begin([]*Write[T])
	// Covers reports whether a write that arrived meanwhile should join, and Join prepares for those that do.
	Covers(*Write[T]) bool
	Join([]*Write[T])
	Decide(*Write[T])
	// Full reports that it should take no more writes.
	Full() bool
	// Commit ends it, well or not, and reports whether it wrote anything.
	Commit() (wrote bool, err error)
}

// gatherUpTo is the number of waiting writes past which the writer looks for no more.
const gatherUpTo = 256

// Writer commits writes in batches.
type Writer[T any] struct {
	batch     Batch[T]
	committed func(writes int, took time.Duration)
	turns     turns[T]
	stopped   chan struct{}

	mu      sync.Mutex
	arrived sync.Cond
	waiting []*Write[T]
	closed  bool
}

// Start returns a running writer. committed, if not nil, hears of each batch that wrote something.
func Start[T any](batch Batch[T], committed func(writes int, took time.Duration)) *Writer[T] {
	w := &Writer[T]{batch: batch, committed: committed, turns: turns[T]{}, stopped: make(chan struct{})}
	w.arrived.L = &w.mu
	go w.run()
	return w
}

// Submit returns when the write's batch is on disk, or has failed.
func (w *Writer[T]) Submit(wr *Write[T]) error {
	wr.done = make(chan struct{})
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return fmt.Errorf("%w: the server is stopping", problem.ErrUnavailable)
	}
	w.waiting = append(w.waiting, wr)
	w.mu.Unlock()
	w.arrived.Signal()
	<-wr.done
	return wr.Err
}

// Waiting counts the writes that no batch has taken yet.
func (w *Writer[T]) Waiting() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.waiting)
}

// Close commits the writes that are waiting, and refuses all later ones.
func (w *Writer[T]) Close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.arrived.Signal()
	<-w.stopped
}

func (w *Writer[T]) run() {
	defer close(w.stopped)
	waiting := w.take()
	for len(waiting) > 0 {
		batch, rest, err := w.commit(waiting, true)
		mayBeOneWrite := err != nil && !errors.Is(err, driver.ErrAway) && !errors.Is(err, problem.ErrUnavailable)
		if mayBeOneWrite && len(batch) > 1 {
			// A write that has spoiled the batch must not take the others with it.
			for _, wr := range batch {
				_, _, _ = w.commit([]*Write[T]{wr}, false) // the write has its error
			}
		}
		for _, wr := range batch {
			close(wr.done)
		}
		waiting = w.next(batch, rest)
	}
}

// next returns the writes for the batch after one that left some over, or none.
func (w *Writer[T]) next(batch, rest []*Write[T]) []*Write[T] {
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
func (w *Writer[T]) take() []*Write[T] {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.waiting) == 0 && !w.closed {
		w.arrived.Wait()
	}
	// Requests that only lack a CPU get it first, for as long as that brings more
	// writes. On an idle server it takes no time, and on a busy one it triples the batch.
	seen := 0
	for seen < len(w.waiting) && len(w.waiting) < gatherUpTo {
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
func (w *Writer[T]) latecomers() (late []*Write[T]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = slices.DeleteFunc(w.waiting, func(wr *Write[T]) bool {
		covered := w.batch.Covers(wr)
		if covered {
			late = append(late, wr)
		}
		return covered
	})
	return late
}

// commit makes a batch of the first writes, all of them unless they are large.
// It sets each one's error, and returns the batch's own.
func (w *Writer[T]) commit(waiting []*Write[T], takesLatecomers bool) (batch, rest []*Write[T], err error) {
	began := time.Now()
	var decided int
	var wrote bool
	for {
		waiting, decided = w.decideSome(waiting, takesLatecomers)
		wrote, err = w.batch.Commit()
		if !errors.Is(err, driver.ErrContended) {
			break
		}
	}
	batch = waiting[:decided]
	rest = waiting[decided:]
	if err != nil {
		for _, wr := range batch {
			wr.Err = fmt.Errorf("%w: %w", problem.ErrUnavailable, err)
		}
		return batch, rest, err
	}
	if wrote && w.committed != nil {
		w.committed(decided, time.Since(began))
	}
	return batch, rest, nil
}

// decideSome begins a transaction and runs decisions until it is full. It returns the writes with the latecomers, and how many have run.
func (w *Writer[T]) decideSome(waiting []*Write[T], takesLatecomers bool) (all []*Write[T], decided int) {
	w.batch.Begin(waiting)
	if takesLatecomers {
		late := w.latecomers()
		w.batch.Join(late)
		waiting = append(waiting, late...)
	}
	for decided < len(waiting) && !w.batch.Full() {
		w.batch.Decide(waiting[decided])
		decided++
	}
	return waiting, decided
}
