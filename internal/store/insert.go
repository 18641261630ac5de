package store

import (
	"math/bits"
	"strings"
)

// inserter adds rows many to a statement, which spares opening the table and its indexes for each.
type inserter[R any] struct {
	// statements[i] inserts 2^i rows.
	statements [6]string
	// values appends a row's columns, in the order that they were named.
	values func(args []any, row R) []any
}

func newInserter[R any](table, columns string, values func([]any, R) []any) *inserter[R] {
	in := &inserter[R]{values: values}
	row := "(?" + strings.Repeat(", ?", strings.Count(columns, ",")) + ")"
	for i := range in.statements {
		// A failure voids the whole batch, so SQLite need keep no journal to undo half a statement.
		in.statements[i] = "INSERT OR FAIL INTO " + table + " (" + columns + ") VALUES " + row + strings.Repeat(", "+row, 1<<i-1)
	}
	return in
}

func (in *inserter[R]) insert(c *connection, rows []R) error {
	for len(rows) > 0 {
		i := min(bits.Len(uint(len(rows))), len(in.statements)) - 1
		c.args = c.args[:0]
		for _, row := range rows[:1<<i] {
			c.args = in.values(c.args, row)
		}
		err := c.exec(in.statements[i], c.args...)
		if clear(c.args); err != nil {
			return err
		}
		rows = rows[1<<i:]
	}
	return nil
}
