package store

import (
	"context"
	"database/sql/driver"
	"math"
	"strings"

	"github.com/go-json-experiment/json"
)

// Reader runs the queries, on the pool of readers or inside a batch.
// A query for one row returns nil if there is none.
type Reader struct {
	run func(context.Context, request) error
	// shared says that the database is PostgreSQL.
	shared bool
}

// hot returns a reader of hot requests.
func (r Reader) hot() Reader {
	return Reader{shared: r.shared, run: func(ctx context.Context, q request) error {
		q.hot = true
		return r.run(ctx, q)
	}}
}

// scale weighs rows that can be large, in Go and, from a query's own columns, in SQL.
type scale[R any] struct {
	of  func(*R) int
	sql string
}

func (s scale[R]) weigh(r *R) int {
	if r == nil || s.of == nil {
		return 0
	}
	return s.of(r)
}

// budget ends a page with the row that takes its weight to so many bytes.
type budget[R any] struct {
	scale[R]
	bytes int
}

func (s scale[R]) upTo(bytes int) *budget[R] { return &budget[R]{s, bytes} }

// spend reports whether there is room for more after a row.
func (b *budget[R]) spend(r *R) bool {
	if b == nil {
		return true
	}
	b.bytes -= b.weigh(r)
	return b.bytes > 0
}

// scan reads the first rows of a query that has no LIMIT of its own: limit of them (-1 is all), within a budget if one is given.
func scan[R any](ctx context.Context, r Reader, fields func(*R) []any, within *budget[R], limit int, query string, args ...any) (p Page[R], err error) {
	b := bound{rows: min(limit, math.MaxInt32) + 1}
	if within != nil {
		b.weight, b.bytes = within.sql, within.bytes
	}
	err = r.run(ctx, request{query: query, args: args, bound: b, read: func(rows rows) error {
		for full := limit == 0; rows.Next(); {
			if full {
				p.More = true
				break
			}
			row := new(R)
			if err := rows.Scan(fields(row)...); err != nil {
				return err
			}
			p.Rows = append(p.Rows, row)
			full = !within.spend(row) || len(p.Rows) == limit
		}
		return nil
	}})
	return p, err
}

// first reads a query's first row, or nil if it has none.
func first[R any](ctx context.Context, r Reader, fields func(*R) []any, query string, args ...any) (*R, error) {
	p, err := scan(ctx, r, fields, nil, 1, query, args...)
	if len(p.Rows) == 0 || err != nil {
		return nil, err
	}
	return p.Rows[0], nil
}

// values reads a query of one column.
func values[T any](ctx context.Context, r Reader, query string, args ...any) ([]T, error) {
	p, err := scan(ctx, r, func(v *T) []any { return []any{v} }, nil, -1, query, args...)
	all := make([]T, len(p.Rows))
	for i, v := range p.Rows {
		all[i] = *v
	}
	return all, err
}

// value reads a query of one column and at most one row. No row gives the zero value.
func value[T any](ctx context.Context, r Reader, query string, args ...any) (v T, err error) {
	all, err := values[T](ctx, r, query, args...)
	if len(all) > 0 {
		v = all[0]
	}
	return v, err
}

// inList tests a column against the one argument that [list] makes.
const inList = " IN (SELECT value FROM json_each(?))"

// listed is JSON to SQLite and an array to PostgreSQL.
type listed struct{ items any }

func list[T int64 | string](items []T) listed { return listed{append([]T{}, items...)} }

func (l listed) Value() (driver.Value, error) {
	text, err := json.Marshal(l.items, anyText)
	return string(text), err
}

// where builds a WHERE clause from the conditions that apply.
type where struct {
	terms []string
	args  []any
}

func (w *where) add(term string, args ...any) {
	w.terms, w.args = append(w.terms, term), append(w.args, args...)
}

// addIf adds a term of one argument, unless that is empty.
func addIf[T comparable](w *where, term string, arg T) {
	if arg != *new(T) {
		w.add(term, arg)
	}
}

func (w *where) String() string {
	if len(w.terms) == 0 {
		return ""
	}
	return "WHERE " + strings.Join(w.terms, " AND ")
}

// byID finds a row by the two parts of its [ID].
const byID = "WHERE seq = ? AND salt = ?"
