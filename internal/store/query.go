package store

import (
	"context"
	"math"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Reader runs the queries, on the pool of readers or inside a batch.
// A query for one row returns nil if there is none.
type Reader struct {
	dialect
	run func(context.Context, driver.Request) error
}

// SQLiteReader returns a reader of a SQLite database that no store has open.
func SQLiteReader(run func(context.Context, driver.Request) error) Reader { return Reader{run: run} }

// PostgresReader is [SQLiteReader] for PostgreSQL.
func PostgresReader(run func(context.Context, driver.Request) error) Reader {
	return Reader{dialect: dialect{postgres: true}, run: run}
}

// hot returns a reader of hot requests.
func (r Reader) hot() Reader {
	return Reader{dialect: r.dialect, run: func(ctx context.Context, q driver.Request) error {
		q.Hot = true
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
	bound := driver.Bound{Rows: min(limit, math.MaxInt32) + 1}
	if within != nil {
		bound.Weight = within.sql
		bound.Bytes = within.bytes
	}
	err = r.run(ctx, driver.Request{Query: query, Args: args, Bound: bound, Read: func(rows driver.Rows) error {
		full := limit == 0
		for rows.Next() {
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
