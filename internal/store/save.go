package store

import (
	"bytes"
	"reflect"
	"strconv"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// saver writes one table's rows. It copies each into a row of its own, whose fields it has looked up once.
type saver[K comparable, R any] struct {
	table         *table[K, R]
	old, now      R
	columns       []column
	before, after []reflect.Value
	// query and args are reused.
	query []byte
	args  []any
}

func newSaver[K comparable, R any](t *table[K, R]) *saver[K, R] {
	s := &saver[K, R]{table: t}
	s.columns = t.columns(&s.now)
	for i, c := range t.columns(&s.old) {
		s.before = append(s.before, reflect.ValueOf(c.field).Elem())
		s.after = append(s.after, reflect.ValueOf(s.columns[i].field).Elem())
	}
	return s
}

// save takes a row from one state to another, where nil is no row.
func (s *saver[K, R]) save(c *connection, key K, from, to *R) error {
	if to == nil {
		return c.exec(s.table.erase, keyArgs(key)...)
	}
	s.now = *to
	s.args = s.args[:0]
	if from != nil {
		s.old = *from
		return s.update(c, key)
	}
	for _, v := range s.after {
		s.args = append(s.args, driver.Plain(v))
	}
	return c.exec(s.table.upsert, s.args...)
}

// update writes only the columns that differ, since SQLite rewrites the indexes of all that an UPDATE names.
func (s *saver[K, R]) update(c *connection, key K) error {
	s.args = append(s.args, keyArgs(key)...)
	keys := len(s.args)
	s.query = append(s.query[:0], "UPDATE "...)
	s.query = append(s.query, s.table.name...)
	separator := " SET "
	for i, v := range s.after {
		if same(v, s.before[i]) {
			continue
		}
		s.args = append(s.args, driver.Plain(v))
		s.query = append(s.query, separator+s.columns[i].name+" = $"...)
		s.query = strconv.AppendInt(s.query, int64(len(s.args)), 10)
		separator = ", "
	}
	if len(s.args) == keys {
		return nil
	}
	return c.exec(string(s.query)+" "+s.table.byKey, s.args...)
}

func same(a, b reflect.Value) bool {
	if a.Kind() == reflect.Slice {
		return a.IsNil() == b.IsNil() && bytes.Equal(a.Bytes(), b.Bytes())
	}
	return a.Equal(b)
}
