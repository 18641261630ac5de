package store

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
)

func scopeOf(writes []*write) (all Scope) {
	for _, wr := range writes {
		all.Add(wr.scope)
		all.Add(wr.wider)
	}
	return all
}

// begin opens the transaction, and locks and loads what the batch's scopes name.
func (tx *Tx) begin(batch []*write) {
	all := scopeOf(batch)
	tx.failure, tx.weight, tx.conn.wrote = nil, 0, false
	clear(tx.lines)
	clear(tx.held)
	var locks []lock
	if tx.conn.shared {
		tx.fail(tx.store.addOwners(context.Background(), &all))
		locks = all.locks()
	}
	for _, l := range locks {
		tx.held[l] = true
	}
	if tx.failure == nil {
		tx.failure = tx.conn.begin(locks, &tx.writers)
	}
	tx.load(all)
	if tx.now = tx.writers.now; tx.now == 0 || tx.store.options.OwnTime {
		tx.now = tx.store.Now()
	}
}

// decide runs one write. If the write reaches a row that the batch has not locked,
// it takes the lock and runs again, so that it never acts on a stale row.
func (tx *Tx) decide(wr *write) {
	if tx.store.options.Strict {
		tx.rehearse(wr)
	}
	tx.write = wr
	tx.again = true
	for tx.again && tx.failure == nil {
		weight := tx.weight
		tx.again = false
		wr.after = nil
		wr.err = decideSafely(wr, tx)
		accepted := wr.err == nil && !tx.again
		tx.settle(accepted)
		if !accepted {
			tx.weight = weight
		}
		wr.weight = tx.weight - weight
	}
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

// settle ends one write: its rows join the batch or are dropped.
func (tx *Tx) settle(accepted bool) {
	for _, c := range tx.rows {
		c.settle(accepted)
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

func (tx *Tx) commit() error {
	tx.flush()
	logged := tx.failure == nil && tx.logChanges()
	if tx.seq != tx.saved {
		tx.queue(request{query: "UPDATE writers SET seq = ?1 WHERE slot = ?2 AND seq < ?1", args: []any{tx.seq, tx.writers.slot}})
	}
	if tx.failure == nil {
		tx.failure = tx.conn.commit(logged)
	}
	ok := tx.failure == nil
	if ok {
		tx.saved = tx.seq
		for _, hook := range tx.hooks.items {
			hook()
		}
		tx.store.watchers.signal(slices.Compact(tx.signals.items))
	} else {
		tx.conn.rollback()
	}
	for _, c := range tx.rows {
		c.reset(ok)
	}
	tx.hooks.reset(ok)
	tx.signals.reset(ok)
	tx.notices.reset(ok)
	return tx.failure
}
