package postgres

import (
	"reflect"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/support/textfile"
)

// Statement returns a request's query, which ends at its bound, and the arguments for pgx.
func Statement(r driver.Request) (query string, args []any) {
	query = r.Query
	args = make([]any, len(r.Args), len(r.Args)+2)
	for i, arg := range r.Args {
		args[i] = argument(arg)
	}
	// A page's size is a parameter. The limit of a query for one row is in the text, where the planner sees it.
	const oneAndTheNext = 2
	if r.Rows > oneAndTheNext {
		args = append(args, r.Rows)
		query += " LIMIT $" + strconv.Itoa(len(args))
	} else if r.Rows > 0 {
		query += " LIMIT " + strconv.Itoa(r.Rows)
	}
	if r.Weight != "" {
		// The sum lags by a row, so that one past the budget shows that there are more.
		args = append(args, r.Bytes)
		query = "SELECT * FROM (SELECT q.*, coalesce(sum(" + r.Weight + ") OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING), 0) AS spent FROM (" +
			query + ") q) weighed WHERE spent < $" + strconv.Itoa(len(args))
	}
	return query, args
}

// argument returns a value that stays as it is until it is sent, of a type that pgx encodes directly.
// The services store no text that PostgreSQL refuses, but a caller may ask for it, and must find nothing rather than fail a batch.
func argument(arg any) any {
	switch v := arg.(type) {
	case int64, bool, []byte, []int64, []int32, []bool, [][]byte:
		return arg
	case driver.List:
		return argument(v.Items)
	case []string:
		for i := range v {
			v[i] = textfile.Storable(v[i])
		}
		return v
	}
	v := reflect.Indirect(reflect.ValueOf(arg))
	if v.Kind() == reflect.String {
		return textfile.Storable(v.String())
	}
	return driver.Plain(v)
}

// queue adds a request to a pipeline.
func queue(b *pgx.Batch, r driver.Request) {
	query, args := Statement(r)
	queued := b.Queue(query, args...)
	if r.Read != nil {
		queued.Query(func(rows pgx.Rows) error { return readAll(rows, r) })
	}
}

// weighedRows passes over the column that a budget adds.
type weighedRows struct{ pgx.Rows }

func (r weighedRows) Scan(fields ...any) error { return r.Rows.Scan(append(fields, nil)...) }

func readAll(rows pgx.Rows, r driver.Request) error {
	if r.Weight != "" {
		rows = weighedRows{rows}
	}
	err := r.Read(rows)
	rows.Close()
	if err != nil {
		return err
	}
	return rows.Err()
}
