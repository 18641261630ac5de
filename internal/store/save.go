package store

import (
	"bytes"
	"reflect"
)

// saver writes one table's rows. It copies each into a row of its own, whose fields it has looked up once.
type saver[K comparable, R any] struct {
	table         *table[K, R]
	old, now      R
	columns       []column
	before, after []reflect.Value
	update        []byte
	args          []any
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

// save takes a row from one state to another, where nil is no row. It writes only
// the columns that differ, since SQLite rewrites the indexes of all that an UPDATE names.
func (s *saver[K, R]) save(c *connection, key K, from, to *R) error {
	if to == nil {
		return c.exec(s.table.erase, keyArgs(key)...)
	}
	s.now, s.args = *to, s.args[:0]
	if from == nil {
		for _, v := range s.after {
			s.args = append(s.args, plain(v))
		}
		return c.exec(s.table.upsert, s.args...)
	}
	s.old, s.update = *from, append(append(append(s.update[:0], "UPDATE "...), s.table.name...), " SET"...)
	for i, v := range s.after {
		if !same(v, s.before[i]) {
			s.update = append(append(append(s.update, ' '), s.columns[i].name...), " = ?,"...)
			s.args = append(s.args, plain(v))
		}
	}
	if len(s.args) == 0 {
		return nil
	}
	s.update[len(s.update)-1] = ' '
	return c.exec(string(append(s.update, s.table.byKey...)), append(s.args, keyArgs(key)...)...)
}

func same(a, b reflect.Value) bool {
	if a.Kind() == reflect.Slice {
		return a.IsNil() == b.IsNil() && bytes.Equal(a.Bytes(), b.Bytes())
	}
	return a.Equal(b)
}

// plain returns a field as a type that either driver passes on without converting it.
func plain(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Int64:
		return v.Int()
	case reflect.String:
		return v.String()
	default:
		return v.Interface()
	}
}
