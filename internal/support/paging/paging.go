// Package paging owns the cursors and limits of lists.
package paging

import (
	"encoding/base64"
	"encoding/binary"
	"strings"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	defaultLimit = 50
	// MaxLimit is the most items on a page.
	MaxLimit = 1000
)

// Window checks a request's page and span.
func Window(page wire.Page, span wire.Span) (w store.Window, err error) {
	w = store.Window{Since: store.At(span.Since.Time), Until: store.At(span.Until.Time)}
	w.Limit, err = Limit(page)
	if err != nil {
		return w, err
	}
	w.After, err = Position(page.After)
	return w, err
}

// Limit checks a request's limit.
func Limit(page wire.Page) (int, error) {
	if page.Limit == 0 {
		return defaultLimit, nil
	}
	if page.Limit < 0 || page.Limit > MaxLimit {
		return 0, problem.Invalid("limit", "must be from 1 to %d", MaxLimit)
	}
	return page.Limit, nil
}

// ErrCursor refuses a cursor that no list gave.
var ErrCursor = problem.Invalid("after", "not a cursor; pass the next of an earlier page as it is")

// Cursor returns the text of a position.
func Cursor(p store.Position) string {
	b := binary.BigEndian.AppendUint64(nil, uint64(p.Seq))
	if p.Lane != store.NoLane {
		b = binary.BigEndian.AppendUint64(b, uint64(p.Lane))
	}
	return base64.RawURLEncoding.EncodeToString(b)
}

// Position reads a cursor. An empty one is the start.
func Position(cursor string) (p store.Position, err error) {
	b, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(cursor))
	switch {
	case err != nil || len(b) != 0 && len(b) != 8 && len(b) != 16:
		return p, ErrCursor
	case len(b) == 16:
		p.Lane = store.LaneID(binary.BigEndian.Uint64(b[8:]))
		fallthrough
	case len(b) == 8:
		p.Seq = int64(binary.BigEndian.Uint64(b))
	}
	if p.Seq < 0 {
		return p, ErrCursor
	}
	return p, nil
}

// Row is a row that knows its place in a list.
type Row[R any] interface {
	*R
	Position() store.Position
}

// List fetches one page and turns its rows into what the API shows.
func List[R, V any, P Row[R]](page wire.Page, span wire.Span, fetch func(store.Window) (store.Page[R], error), view func(*R) (V, error)) (list wire.List[V], err error) {
	w, err := Window(page, span)
	if err != nil {
		return list, err
	}
	found, err := fetch(w)
	if err != nil {
		return list, err
	}
	list.Data = make([]V, len(found.Rows))
	for i, row := range found.Rows {
		list.Data[i], err = view(row)
		if err != nil {
			return list, err
		}
	}
	if found.More {
		list.Next = Cursor(P(found.Rows[len(found.Rows)-1]).Position())
	}
	return list, nil
}
