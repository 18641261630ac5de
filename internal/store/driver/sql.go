package driver

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// List is one argument with many values: JSON to SQLite, and an array to PostgreSQL.
type List struct{ Items any }

// ListOf returns a list of a copy of the items.
func ListOf[T int64 | string](items []T) List { return List{append([]T{}, items...)} }

// Value returns the list as JSON. Text that is not UTF-8 finds nothing, rather than fail a batch.
func (l List) Value() (sqldriver.Value, error) {
	text, err := json.Marshal(l.Items, jsontext.AllowInvalidUTF8(true))
	return string(text), err
}

// Plain returns a field as a type that either database's library passes on without converting it.
func Plain(v reflect.Value) any {
	switch v.Kind() {
	case reflect.Int64:
		return v.Int()
	case reflect.String:
		return v.String()
	default:
		return v.Interface()
	}
}

// Run runs a request that has rows, once.
func Run(ctx context.Context, db *sql.DB, r Request) error {
	rows, err := db.QueryContext(ctx, r.Query, r.Args...)
	if err != nil {
		return err
	}
	return r.readAll(rows)
}

// RunPrepared runs a request whose query has been prepared.
func RunPrepared(ctx context.Context, stmt *sql.Stmt, r Request) error {
	if r.Read == nil {
		_, err := stmt.ExecContext(ctx, r.Args...)
		return err
	}
	rows, err := stmt.QueryContext(ctx, r.Args...)
	if err != nil {
		return err
	}
	return r.readAll(rows)
}

func (r Request) readAll(rows *sql.Rows) error {
	defer rows.Close()
	if err := r.Read(rows); err != nil {
		return err
	}
	return rows.Err()
}
