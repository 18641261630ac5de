package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

const (
	// maxBatchWeight is about the bytes past which a larger batch saves nothing, and only takes memory.
	maxBatchWeight = 4 << 20
	rowWeight      = 1 << 10
)

// batch is a transaction as the writer drives it.
type batch struct{ *Tx }

func scopeOf(writes []*write) (all Scope) {
	for _, wr := range writes {
		all.Add(wr.Work.scope)
		all.Add(wr.Work.wider)
	}
	return all
}

// Begin opens the transaction, and locks and loads what the writes' scopes name.
func (b batch) Begin(writes []*write) {
	b.failure = nil
	b.weight = 0
	b.conn.wrote = false
	clear(b.heads)
	clear(b.changedLines)
	clear(b.storedLines)
	clear(b.locked)
	all := scopeOf(writes)
	b.claims = all.Claims
	var locks []driver.Lock
	if b.postgres {
		b.fail(b.store.addOwners(context.Background(), &all))
		locks = all.locks()
	}
	for _, l := range locks {
		b.locked[l] = true
	}
	if b.failure == nil {
		b.failure = b.conn.Begin(locks, &b.writers)
	}
	b.load(all)
	b.now = Instant(b.writers.Now)
	if b.now == 0 || b.store.options.OwnTime {
		b.now = b.store.Now()
	}
}

// Covers admits a write that needs no further lock. A node that is alone has not waited
// for its locks, and two batches that take turns keep both it and the database busy.
func (b batch) Covers(wr *write) bool {
	scope := wr.Work.scope
	return !b.Alone() && len(scope.Jobs) == 0 && len(b.missing(scope)) == 0
}

func (b batch) Join(late []*write) {
	if len(late) == 0 {
		return
	}
	more := scopeOf(late)
	b.claims += more.Claims
	b.load(more)
}

// Decide runs one write. If the write reaches a row that the batch has not locked,
// it takes the lock and runs again, so that it never acts on a stale row.
func (b batch) Decide(wr *write) {
	b.decision = &wr.Work
	if b.store.options.Strict {
		b.rehearse()
	}
	b.again = true
	for b.again && b.failure == nil {
		weight := b.weight
		b.again = false
		wr.Work.after = nil
		wr.Err = b.decideSafely()
		accepted := wr.Err == nil && !b.again
		b.settle(accepted)
		if !accepted {
			b.weight = weight
		}
		wr.Weight = b.weight - weight
	}
}

// decideSafely keeps a bug in one request's decision from ending everyone's service.
func (tx *Tx) decideSafely() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("a decision panicked: %v\n%s", p, debug.Stack())
		}
	}()
	return tx.decision.decide(tx)
}

// settle ends one write: its rows join the batch or are dropped.
func (tx *Tx) settle(accepted bool) {
	for _, c := range tx.rows {
		c.settle(accepted)
	}
	tx.ready.settle(accepted)
	if !accepted {
		clear(tx.heads) // the jobs that the write took are in line again
	}
	tx.hooks.settle(accepted)
	tx.signals.settle(accepted)
	tx.notices.settle(accepted)
	if len(tx.statements.items) > 0 {
		tx.flush()
	}
}

// flush writes the rows of the accepted writes.
func (tx *Tx) flush() {
	for _, c := range tx.rows {
		if tx.failure == nil {
			tx.failure = c.flush(tx.conn)
		}
	}
}

func (b batch) Commit() (wrote bool, err error) {
	b.flush()
	logged := b.failure == nil && b.logChanges()
	if b.seq != b.saved {
		b.queue(driver.Request{Query: "UPDATE ringback.writers SET seq = $1 WHERE slot = $2 AND seq < $1", Args: []any{b.seq, b.writers.Slot}})
	}
	if b.failure == nil {
		b.failure = b.conn.Commit(logged)
	}
	ok := b.failure == nil
	if ok {
		b.saved = b.seq
		for _, hook := range b.hooks.items {
			hook()
		}
		b.store.Signal(slices.Compact(b.signals.items)...)
	} else {
		b.conn.Rollback()
	}
	for _, c := range b.rows {
		c.reset(ok)
	}
	b.ready.reset(ok)
	if errors.Is(b.failure, driver.ErrAway) {
		clear(b.ready.byQueue) // it may come back as a replica that is behind
	}
	b.hooks.reset(ok)
	b.signals.reset(ok)
	b.notices.reset(ok)
	return b.conn.wrote, b.failure
}
