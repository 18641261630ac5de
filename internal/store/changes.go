package store

import (
	"cmp"
	"context"
	"slices"
)

// changes holds one kind of row between a decision and the flush.
type changes interface {
	// settle accepts or drops what the present write has changed.
	settle(accepted bool)
	// flush writes what has been accepted.
	flush(*connection) error
	// reset ends the batch.
	reset(committed bool)
}

// appended holds rows that are only ever added.
type appended[R any] struct {
	write    func(*connection, []R) error
	items    []R
	accepted int
}

func (a *appended[R]) add(r R) { a.items = append(a.items, r) }

func (a *appended[R]) settle(accepted bool) {
	if accepted {
		a.accepted = len(a.items)
	} else {
		a.items = slices.Delete(a.items, a.accepted, len(a.items))
	}
}

func (a *appended[R]) flush(c *connection) error {
	if a.accepted == 0 {
		return nil
	}
	err := a.write(c, a.items[:a.accepted])
	a.items, a.accepted = slices.Delete(a.items, 0, a.accepted), 0
	return err
}

func (a *appended[R]) reset(bool) {
	clear(a.items)
	a.items, a.accepted = a.items[:0], 0
}

// keyed holds rows that decisions read and change by key. Each is loaded once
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
	k.weight += slotWeight + k.table.weightOf(row)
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
func (k *keyed[K, R]) peek(key K) *R {
	s := k.known[key]
	if s == nil {
		// A row that is not known has no change waiting, so there is nothing to flush first.
		loaded, err := k.table.get(context.Background(), Reader{k.tx.conn.query}, key)
		k.tx.fail(err)
		s = k.remember(key, loaded)
	}
	return s.now
}

// adopt returns the present state of rows that a query has just found.
func (k *keyed[K, R]) adopt(found []*R) []R {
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
	k.weight += k.table.weightOf(row) - k.table.weightOf(s.now)
	s.now = row
	if !s.drafted {
		s.drafted = true
		k.drafted = append(k.drafted, s)
	}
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
	if len(k.known) > 0 && (!committed || k.weight > k.keep) {
		k.known, k.weight, k.drafted, k.dirty = map[K]*slot[K, R]{}, 0, nil, nil
	}
}

// preload fetches in one query, in order, the rows that are not known yet.
func preload[K cmp.Ordered, R any](k *keyed[K, R], keys []K) {
	keys = slices.DeleteFunc(slices.Clone(keys), func(key K) bool { return k.known[key] != nil })
	if len(keys) < 2 {
		return // get does as well
	}
	slices.Sort(keys)
	rows, err := k.table.all(context.Background(), k.tx.Read, "WHERE "+k.table.keyNames[0]+inList, list(slices.Compact(keys)))
	k.tx.fail(err)
	k.adopt(rows)
}
