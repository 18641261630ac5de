package store

import (
	"math/bits"
	"strings"
)

// bulk is a statement that writes many rows, which spares opening the table and its indexes for each.
type bulk[R any] struct {
	fields []field[R]
	// postgres takes an array for each field. sqlite[i] takes the fields of 2^i rows.
	postgres string
	sqlite   []string
}

// field is one column of a bulk statement.
type field[R any] struct {
	name, postgresType string
	value              func(R) any
	array              func([]R) any
}

func fieldOf[R any, T int64 | bool | string | []byte](name, postgresType string, get func(R) T) field[R] {
	return field[R]{name, postgresType, func(r R) any { return get(r) }, func(rows []R) any {
		array := make([]T, len(rows))
		for i, r := range rows {
			array[i] = get(r)
		}
		return array
	}}
}

func integer[R any](name string, get func(R) int64) field[R] { return fieldOf(name, "bigint", get) }
func boolean[R any](name string, get func(R) bool) field[R]  { return fieldOf(name, "boolean", get) }
func text[R any](name string, get func(R) string) field[R]   { return fieldOf(name, "text", get) }
func blob[R any](name string, get func(R) []byte) field[R]   { return fieldOf(name, "bytea", get) }

func unnest[R any](fields []field[R]) (names []string, call string) {
	var arrays []string
	for i, f := range fields {
		names = append(names, f.name)
		arrays = append(arrays, parameter(i+1)+"::"+f.postgresType+"[]")
	}
	return names, "unnest(" + strings.Join(arrays, ", ") + ")"
}

func inserting[R any](table, onConflict string, fields ...field[R]) *bulk[R] {
	names, source := unnest(fields)
	into := "INTO " + schema + table + " (" + strings.Join(names, ", ") + ") "
	b := &bulk[R]{fields: fields, postgres: "INSERT " + into + "SELECT * FROM " + source + " " + onConflict}
	row := "(?" + strings.Repeat(", ?", len(fields)-1) + ")"
	for i := range 6 {
		// A failure voids the whole batch, so SQLite need keep no journal to undo half a statement.
		b.sqlite = append(b.sqlite, "INSERT OR FAIL "+into+"VALUES "+row+strings.Repeat(", "+row, 1<<i-1)+" "+onConflict)
	}
	return b
}

// updating changes rows that differ in their key, which is the last so many fields.
func updating[R any](table string, keys int, fields ...field[R]) *bulk[R] {
	names, source := unnest(fields)
	var set, match []string
	for _, name := range names[:len(names)-keys] {
		set = append(set, name+" = u."+name)
	}
	for _, name := range names[len(set):] {
		match = append(match, "t."+name+" = u."+name)
	}
	return &bulk[R]{
		fields: fields,
		postgres: "UPDATE " + schema + table + " t SET " + strings.Join(set, ", ") + " FROM " + source +
			" u (" + strings.Join(names, ", ") + ") WHERE " + strings.Join(match, " AND "),
		sqlite: []string{"UPDATE " + schema + table + " SET " + strings.Join(names[:len(set)], " = ?, ") + " = ? WHERE " + strings.Join(names[len(set):], " = ? AND ") + " = ?"},
	}
}

func (b *bulk[R]) write(c *connection, rows []R) error {
	if c.postgres && len(rows) > 0 {
		arrays := make([]any, len(b.fields))
		for i, f := range b.fields {
			arrays[i] = f.array(rows)
		}
		return c.exec(b.postgres, arrays...)
	}
	for len(rows) > 0 {
		i := min(bits.Len(uint(len(rows))), len(b.sqlite)) - 1
		c.args = c.args[:0]
		for _, row := range rows[:1<<i] {
			for _, f := range b.fields {
				c.args = append(c.args, f.value(row))
			}
		}
		err := c.exec(b.sqlite[i], c.args...)
		clear(c.args)
		if err != nil {
			return err
		}
		rows = rows[1<<i:]
	}
	return nil
}
