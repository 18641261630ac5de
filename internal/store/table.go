package store

import (
	"context"
	"database/sql"
	"strings"

	"github.com/go-json-experiment/json"
)

// Reader runs the queries, on the pool of readers or inside a batch.
// A query for one row returns nil if there is none.
type Reader struct {
	query func(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// column pairs a column's name with the address of its field, so the two cannot drift apart.
type column struct {
	name  string
	field any
}

// pair is the key of a table with two key columns.
type pair [2]string

// table maps a row type to its SQL. The key's columns come first.
type table[K comparable, R any] struct {
	keyOf   func(*R) K
	columns func(*R) []column
	// weigh gives the bytes of a row that can be large, which pages are bounded by.
	weigh func(*R) int

	keyNames                         []string
	name, from, byKey, upsert, erase string
}

func define[K comparable, R any](name string, keys int, t table[K, R]) *table[K, R] {
	var names, assignments []string
	for i, c := range t.columns(new(R)) {
		names = append(names, c.name)
		if i >= keys {
			assignments = append(assignments, c.name+" = excluded."+c.name)
		}
	}
	t.name, t.keyNames = name, names[:keys]
	t.from = "SELECT " + name + "." + strings.Join(names, ", "+name+".") + " FROM " + name + " "
	t.byKey = "WHERE " + strings.Join(t.keyNames, " = ? AND ") + " = ?"
	t.erase = "DELETE FROM " + name + " " + t.byKey
	t.upsert = "INSERT INTO " + name + " (" + strings.Join(names, ", ") + ") VALUES (?" + strings.Repeat(", ?", len(names)-1) +
		") ON CONFLICT (" + strings.Join(t.keyNames, ", ") + ") DO UPDATE SET " + strings.Join(assignments, ", ")
	return &t
}

func (t *table[K, R]) fields(r *R) []any {
	columns := t.columns(r)
	fields := make([]any, len(columns))
	for i, c := range columns {
		fields[i] = c.field
	}
	return fields
}

func keyArgs[K comparable](key K) []any {
	if p, ok := any(key).(pair); ok {
		return []any{p[0], p[1]}
	}
	return []any{key}
}

func (t *table[K, R]) insert(c *connection, rows []R) error {
	for i := range rows {
		if err := c.exec(t.upsert, t.fields(&rows[i])...); err != nil {
			return err
		}
	}
	return nil
}

func (t *table[K, R]) get(ctx context.Context, r Reader, key K) (*R, error) {
	return t.one(ctx, r, t.byKey, keyArgs(key)...)
}

func (t *table[K, R]) one(ctx context.Context, r Reader, clauses string, args ...any) (*R, error) {
	return first(ctx, r, t.fields, t.from+clauses, args...)
}

func (t *table[K, R]) all(ctx context.Context, r Reader, clauses string, args ...any) ([]*R, error) {
	p, err := scan(ctx, r, t.fields, nil, -1, t.from+clauses, args...)
	return p.Rows, err
}

// page returns up to limit rows, and fewer if they are large.
func (t *table[K, R]) page(ctx context.Context, r Reader, limit int, clauses string, args ...any) (Page[R], error) {
	return scan(ctx, r, t.fields, t.budget(maxPageBytes), limit, t.from+clauses, args...)
}

// budget returns a function that is true of each row until their bytes are past a limit.
func (t *table[K, R]) budget(bytes int) func(*R) bool {
	return func(r *R) bool {
		bytes -= t.weightOf(r)
		return bytes > 0
	}
}

func (t *table[K, R]) weightOf(r *R) int {
	if r == nil || t.weigh == nil {
		return 0
	}
	return t.weigh(r)
}

// scan reads the first rows of a query: limit of them (-1 is all), or until goOn is false.
// SQLite makes rows one at a time, so the query needs no LIMIT of its own.
func scan[R any](ctx context.Context, r Reader, fields func(*R) []any, goOn func(*R) bool, limit int, query string, args ...any) (p Page[R], err error) {
	rows, err := r.query(ctx, query, args...)
	if err != nil {
		return p, err
	}
	defer rows.Close()
	for full := limit == 0; rows.Next(); {
		if full {
			p.More = true
			break
		}
		row := new(R)
		if err := rows.Scan(fields(row)...); err != nil {
			return p, err
		}
		p.Rows = append(p.Rows, row)
		full = len(p.Rows) == limit || goOn != nil && !goOn(row)
	}
	return p, rows.Err()
}

// first reads a query's first row, or nil if it has none.
func first[R any](ctx context.Context, r Reader, fields func(*R) []any, query string, args ...any) (*R, error) {
	p, err := scan(ctx, r, fields, nil, 1, query, args...)
	if len(p.Rows) == 0 {
		return nil, err
	}
	return p.Rows[0], err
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

func list[T any](items []T) string {
	text, _ := json.Marshal(items) // numbers and checked names always encode
	return string(text)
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
