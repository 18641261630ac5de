package store

import (
	"context"
	"strings"
)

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
	// scale gives the bytes of a row that can be large, which pages are bounded by.
	scale scale[R]
	// A row is locked by its key, whether it is there or not, or else by what it belongs to.
	lockKey func(K) Scope
	lockRow func(*R) Scope

	keyNames                         []string
	name, from, byKey, upsert, erase string
}

// schema comes before each table's name. A connection pooler keeps no search path.
const schema = "ringback."

func define[K comparable, R any](name string, keys int, t table[K, R]) *table[K, R] {
	var names, keyTerms, assignments []string
	for i, c := range t.columns(new(R)) {
		names = append(names, c.name)
		if i < keys {
			keyTerms = append(keyTerms, c.name+" = "+parameter(i+1))
		} else {
			assignments = append(assignments, c.name+" = excluded."+c.name)
		}
	}
	t.name = schema + name
	t.keyNames = names[:keys]
	t.from = "SELECT " + t.columnsOf(name) + " FROM " + t.name + " "
	t.byKey = "WHERE " + strings.Join(keyTerms, " AND ")
	t.erase = "DELETE FROM " + t.name + " " + t.byKey
	t.upsert = "INSERT INTO " + t.name + " (" + strings.Join(names, ", ") + ") VALUES (" + parameters(len(names)) +
		") ON CONFLICT (" + strings.Join(t.keyNames, ", ") + ") DO UPDATE SET " + strings.Join(assignments, ", ")
	return &t
}

// columnsOf lists the columns as those of a table's alias.
func (t *table[K, R]) columnsOf(alias string) string { return namesOf(t.columns(new(R)), alias) }

func namesOf(columns []column, alias string) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = alias + "." + c.name
	}
	return strings.Join(names, ", ")
}

func (t *table[K, R]) fields(r *R) []any { return fieldsOf(t.columns(r)) }

func fieldsOf(columns []column) []any {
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
	return scan(ctx, r, t.fields, t.scale.upTo(maxPageBytes), limit, t.from+clauses, args...)
}
