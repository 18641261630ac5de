package store

import "slices"

// changes keeps one kind of row between a decision and the flush.
type changes interface {
	// settle accepts or drops what the present write has changed.
	settle(accepted bool)
	// changedTable is the table of the rows if the present write has changed any, or "".
	changedTable() string
	// flush writes what has been accepted.
	flush(*connection) error
	// reset ends the batch.
	reset(committed bool)
}

// appended keeps rows that are only ever added.
type appended[R any] struct {
	table    string
	write    func(*connection, []R) error
	items    []R
	accepted int
}

func (a *appended[R]) init(table string, write func(*connection, []R) error) {
	*a = appended[R]{table: table, write: write}
}

func (a *appended[R]) changedTable() string {
	if len(a.items) == a.accepted {
		return ""
	}
	return a.table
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
	a.items = slices.Delete(a.items, 0, a.accepted)
	a.accepted = 0
	return err
}

func (a *appended[R]) reset(bool) {
	clear(a.items)
	a.items = a.items[:0]
	a.accepted = 0
}
