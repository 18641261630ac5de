package store

import (
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// keyed keeps rows that decisions read and change by key. Each is loaded once
// and written once per flush, however many writes of the batch change it.
type keyed[K comparable, R any] struct {
	tx *Tx
	*saver[K, R]
	// known is forgotten at the end of a batch once the rows that went into it weigh more than keep.
	keep, weight int
	known        map[K]*slot[K, R]
	drafted      []*slot[K, R]
	dirty        []*slot[K, R]
}

// slotWeight is about the bytes of a row without its large columns.
const slotWeight = 512

// A slot's rows are nil where there is no row. They are replaced, never changed.
type slot[K comparable, R any] struct {
	key            K
	stored         *R // as the database has it
	accepted, now  *R
	drafted, dirty bool
}

func (k *keyed[K, R]) init(tx *Tx, t *table[K, R], keep int) {
	*k = keyed[K, R]{tx: tx, saver: newSaver(t), keep: keep, known: map[K]*slot[K, R]{}}
}

func (k *keyed[K, R]) remember(key K, row *R) *slot[K, R] {
	s := &slot[K, R]{key: key, stored: row, accepted: row, now: row}
	k.known[key] = s
	k.weight += slotWeight + k.table.scale.weigh(row)
	return s
}

// get returns a copy of the row.
func (k *keyed[K, R]) get(key K) (row R, ok bool) {
	if now := k.peek(key); now != nil {
		return *now, true
	}
	return row, false
}

// peek returns the row itself, which must not be changed, or nil.
// A row that is not known has no change waiting, so there is nothing to flush first.
func (k *keyed[K, R]) peek(key K) *R {
	if s := k.known[key]; s != nil {
		return s.now
	}
	if k.table.lockKey != nil {
		k.tx.widen(k.table.lockKey(key))
	}
	for {
		row, err := k.table.get(context.Background(), k.tx.unflushed(), key)
		k.tx.fail(err)
		if row == nil || k.table.lockRow == nil || !k.tx.widen(k.table.lockRow(row)) {
			return k.remember(key, row).now
		}
	}
}

// ask has a row that is locked loaded by the next sync.
func (k *keyed[K, R]) ask(key K) {
	if k.known[key] == nil {
		k.expect([]K{key}, k.table.byKey, keyArgs(key)...)
	}
}

// preload is ask for many rows, in one query.
func preload[K int64 | string, R any](k *keyed[K, R], keys []K) {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key K) bool { return k.known[key] != nil })
	slices.Sort(keys)
	keys = slices.Compact(keys)
	if len(keys) == 1 {
		k.ask(keys[0])
	} else if len(keys) > 1 {
		k.expect(keys, "WHERE "+k.tx.in(k.table.keyNames[0], "$1"), driver.ListOf(keys))
	}
}

func (k *keyed[K, R]) expect(keys []K, clauses string, args ...any) {
	for _, key := range keys {
		k.remember(key, nil)
	}
	k.tx.queue(driver.Request{Query: k.table.from + clauses, Args: args, Read: func(rows driver.Rows) error {
		for rows.Next() {
			row := new(R)
			if err := rows.Scan(k.table.fields(row)...); err != nil {
				return err
			}
			k.remember(k.table.keyOf(row), row)
		}
		return nil
	}})
}

// adopt returns the present state of rows that a query has just found. If they
// were not locked it returns none, and the decision runs again now that they are.
func (k *keyed[K, R]) adopt(found []*R) []R {
	var owners Scope
	for _, r := range found {
		owners.Add(k.table.lockRow(r))
	}
	if k.tx.widen(owners) {
		k.tx.load(owners)
		return nil
	}
	rows := make([]R, 0, len(found))
	for _, r := range found {
		key := k.table.keyOf(r)
		if k.known[key] == nil {
			k.remember(key, r)
		}
		if row, ok := k.get(key); ok {
			rows = append(rows, row)
		}
	}
	return rows
}

// insert adds a row under a key that has never been used, which spares looking for it.
func (k *keyed[K, R]) insert(row R) {
	k.remember(k.table.keyOf(&row), nil)
	k.put(row)
}

func (k *keyed[K, R]) put(row R) { k.set(k.table.keyOf(&row), &row) }

// set replaces a row, or with nil deletes it.
func (k *keyed[K, R]) set(key K, row *R) {
	k.peek(key)
	s := k.known[key]
	k.weight += k.table.scale.weigh(row) - k.table.scale.weigh(s.now)
	k.tx.weight += k.table.scale.weigh(row)
	s.now = row
	if !s.drafted {
		s.drafted = true
		k.drafted = append(k.drafted, s)
	}
}

func (k *keyed[K, R]) changedTable() string {
	if len(k.drafted) == 0 {
		return ""
	}
	return k.table.name
}

func (k *keyed[K, R]) settle(accepted bool) {
	for _, s := range k.drafted {
		s.drafted = false
		if !accepted {
			s.now = s.accepted
			continue
		}
		s.accepted = s.now
		if !s.dirty {
			s.dirty = true
			k.dirty = append(k.dirty, s)
		}
	}
	k.drafted = slices.Delete(k.drafted, 0, len(k.drafted))
}

func (k *keyed[K, R]) flush(c *connection) error {
	for _, s := range k.dirty {
		s.dirty = false
		if err := k.save(c, s.key, s.stored, s.accepted); err != nil {
			return err
		}
		s.stored = s.accepted
	}
	k.dirty = slices.Delete(k.dirty, 0, len(k.dirty))
	return nil
}

func (k *keyed[K, R]) reset(committed bool) {
	// Where others may change the rows, keep is 0, and nothing outlasts the batch whatever it weighs.
	stillTrue := committed && k.keep > 0 && k.weight <= k.keep
	if stillTrue || len(k.known) == 0 {
		return
	}
	k.known = map[K]*slot[K, R]{}
	k.weight = 0
	k.drafted = nil
	k.dirty = nil
}
