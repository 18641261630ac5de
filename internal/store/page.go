package store

import (
	"context"
	"math"
)

// maxPageBytes ends a page of large rows early, so a request's memory does not follow its limit.
const maxPageBytes = 4 << 20

// Page is some rows of a list.
type Page[R any] struct {
	Rows []*R
	More bool
}

// Position is a place in a list. Only deliveries need Lane.
type Position struct {
	Seq  int64
	Lane LaneID
}

// Window selects part of a list that is in the order of its rows' seq.
type Window struct {
	// Since and Until bound the rows' times; zero is no bound.
	Since, Until Instant
	// After is the last row of the previous page; zero is the start.
	After Position
	Limit int
}

// span returns the range of seq that Since and Until allow, both ends included.
func (w Window) span() (from, to int64) {
	if w.Until == 0 {
		return int64(w.Since), math.MaxInt64
	}
	return int64(w.Since), int64(w.Until) - 1
}

// newestFirst returns what is left of the span, for a list that runs backwards.
func (w Window) newestFirst() (from, to int64) {
	from, to = w.span()
	if w.After.Seq != 0 {
		to = min(to, w.After.Seq-1)
	}
	return from, to
}

// newest returns a page of the rows that match, newest first.
func (t *table[K, R]) newest(ctx context.Context, r Reader, match *where, w Window) (Page[R], error) {
	w.addTo(match)
	return t.page(ctx, r, w.Limit, match.String()+" ORDER BY seq DESC", match.args...)
}

// addTo matches the rows that are left of the window, in a list that runs backwards.
func (w Window) addTo(match *where) {
	from, to := w.newestFirst()
	match.add("seq BETWEEN " + match.arg(from) + " AND " + match.arg(to))
}
