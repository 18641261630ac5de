package store

import (
	"slices"
)

// use says which statements have a column, besides the queries for whole rows.
type use uint8

const (
	// inserted columns are written when the row is made. The others have their defaults until then.
	inserted use = 1 << iota
	// isKey columns find the row for an update.
	isKey
	// byAttempt columns are written by the outcome of an attempt, and byNoAttempt ones by an outcome without one.
	byAttempt
	byNoAttempt
	// logOnly columns are not loaded by a lane.
	logOnly
)

// bulkColumn is a column of a table that is written in bulk. Its table's list is the one place that names it.
type bulkColumn[R any] struct {
	field[*R]
	use     use
	address func(*R) any
}

func newBulkColumn[R, T any](f field[*R], u use, at func(*R) *T) bulkColumn[R] {
	return bulkColumn[R]{f, u, func(r *R) any { return at(r) }}
}

func integerColumn[R any, T ~int64](name string, u use, at func(*R) *T) bulkColumn[R] {
	return newBulkColumn(integer(name, func(r *R) int64 { return int64(*at(r)) }), u, at)
}

func textColumn[R any, T ~string](name string, u use, at func(*R) *T) bulkColumn[R] {
	return newBulkColumn(text(name, func(r *R) string { return string(*at(r)) }), u, at)
}

func booleanColumn[R any](name string, u use, at func(*R) *bool) bulkColumn[R] {
	return newBulkColumn(boolean(name, func(r *R) bool { return *at(r) }), u, at)
}

func blobColumn[R any](name string, u use, at func(*R) *[]byte) bulkColumn[R] {
	return newBulkColumn(blob(name, func(r *R) []byte { return *at(r) }), u, at)
}

type bulkColumns[R any] []bulkColumn[R]

// of pairs the columns with a row's fields.
func (all bulkColumns[R]) of(r *R) []column {
	columns := make([]column, len(all))
	for i, c := range all {
		columns[i] = column{c.name, c.address(r)}
	}
	return columns
}

// fields returns those that have a use.
func (all bulkColumns[R]) fields(u use) (fields []field[*R]) {
	for _, c := range all {
		if c.use&u != 0 {
			fields = append(fields, c.field)
		}
	}
	return fields
}

func (all bulkColumns[R]) without(u use) bulkColumns[R] {
	return slices.DeleteFunc(slices.Clone(all), func(c bulkColumn[R]) bool { return c.use&u != 0 })
}

// update returns the statement that writes the columns which have a use.
func (all bulkColumns[R]) update(table string, u use) *bulk[*R] {
	key := all.fields(isKey)
	return updating(table, len(key), slices.Concat(all.fields(u), key)...)
}
