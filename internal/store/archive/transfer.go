package archive

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/ringback-dev/ringback/internal/store/postgres"
	"github.com/ringback-dev/ringback/internal/support/textfile"
)

// layout is a table that both databases have, with the query that reads it for the other.
type layout struct {
	name, query string
	columns     []string
}

// layouts asks SQLite for its tables, so that a new one cannot be forgotten.
func layouts(ctx context.Context, sqlite *sql.DB) (all []layout, err error) {
	rows, err := sqlite.QueryContext(ctx, `SELECT t.name, (SELECT group_concat(c.name, ' ' ORDER BY c.cid) FROM pragma_table_info(t.name, 'ringback') c)
		FROM ringback.sqlite_schema t WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%' AND t.name <> $1`, goose.DefaultTablename)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var name, columns string
		if err := rows.Scan(&name, &columns); err != nil {
			return nil, err
		}
		all = append(all, layoutOf(name, strings.Fields(columns)))
	}
	return all, rows.Err()
}

func layoutOf(name string, columns []string) layout {
	switch name {
	case "writers": // SQLite has one
		return layout{name, "SELECT 0, coalesce(max(seq), 0) FROM ringback.writers", columns}
	case "outbox": // its rows are numbered anew
		return layout{name, "SELECT " + strings.Join(columns[1:], ", ") + " FROM ringback.outbox ORDER BY id", columns[1:]}
	}
	return layout{name, "SELECT " + strings.Join(columns, ", ") + " FROM ringback." + name, columns}
}

// eachRow returns a function that gives a query's next row, or nil at the end.
func eachRow(rows *sql.Rows, columns int) func() ([]any, error) {
	row := make([]any, columns)
	fields := make([]any, columns)
	for i := range row {
		fields[i] = &row[i]
	}
	return func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		return row, rows.Scan(fields...)
	}
}

// fromPostgres fills a SQLite database that has the same format, and no rows.
func fromPostgres(ctx context.Context, postgres, sqlite *sql.DB) error {
	tables, err := layouts(ctx, sqlite)
	if err != nil {
		return err
	}
	from, err := postgres.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer from.Rollback() //nolint:errcheck // it has only read
	to, err := sqlite.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if err := t.toSQLite(ctx, from, to); err != nil {
			return errors.Join(fmt.Errorf("the table %s: %w", t.name, err), to.Rollback())
		}
	}
	return to.Commit()
}

func (t layout) toSQLite(ctx context.Context, from, to *sql.Tx) error {
	insert, err := to.PrepareContext(ctx, "INSERT OR REPLACE INTO ringback."+t.name+" ("+strings.Join(t.columns, ", ")+") VALUES (?"+strings.Repeat(", ?", len(t.columns)-1)+")")
	if err != nil {
		return err
	}
	rows, err := from.QueryContext(ctx, t.query)
	if err != nil {
		return err
	}
	defer rows.Close()
	next := eachRow(rows, len(t.columns))
	for {
		row, err := next()
		if row == nil || err != nil {
			return err
		}
		if _, err := insert.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
}

const inUse = "SELECT EXISTS (SELECT FROM ringback.installation) OR EXISTS (SELECT FROM ringback.nodes)"

func mustBeUnused(answer pgx.Row) error {
	var used bool
	err := answer.Scan(&used)
	if used {
		return errors.New("the database holds an installation already; name a new one, or drop its schema ringback")
	}
	return err
}

// CopyTo copies a SQLite database that nothing is writing into a PostgreSQL one, in one transaction.
// prepare runs once the copy is known to be possible, and must succeed for it to be made. It is
// given the [store.Reader.PostgresPlace] of the new database, and returns that database's [store.Installation.Files].
func (a *Archive) CopyTo(ctx context.Context, url string, prepare func(place string) (string, error)) error {
	tables, err := layouts(ctx, a.db)
	if err != nil {
		return err
	}
	db, err := postgres.Connect(ctx, url, 0)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := mustBeUnused(db.Writes.QueryRow(ctx, inUse)); err != nil {
		return err
	}
	plain := stdlib.OpenDBFromPool(db.Readers)
	defer plain.Close()
	place, err := postgresReader(plain).PostgresPlace(ctx)
	if err != nil {
		return err
	}
	files, err := prepare(place)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, db.Writes, func(to pgx.Tx) error {
		if _, err := to.Exec(ctx, "LOCK ringback.installation, ringback.nodes; DELETE FROM ringback.writers"); err != nil {
			return err
		}
		if err := mustBeUnused(to.QueryRow(ctx, inUse)); err != nil {
			return err
		}
		for _, t := range tables {
			if err := t.toPostgres(ctx, a.db, to); err != nil {
				return fmt.Errorf("the table %s: %w", t.name, err)
			}
		}
		_, err := to.Exec(ctx, "UPDATE ringback.installation SET files = $1", files)
		return err
	})
}

func (t layout) toPostgres(ctx context.Context, from *sql.DB, to pgx.Tx) error {
	var booleans []string
	err := to.QueryRow(ctx, `SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = $1::text::regclass AND atttypid = 'boolean'::regtype)`,
		"ringback."+t.name).Scan(&booleans)
	if err != nil {
		return err
	}
	rows, err := from.QueryContext(ctx, t.query)
	if err != nil {
		return err
	}
	defer rows.Close()
	next := eachRow(rows, len(t.columns))
	_, err = to.CopyFrom(ctx, pgx.Identifier{"ringback", t.name}, t.columns, pgx.CopyFromFunc(func() ([]any, error) {
		row, err := next()
		for i, v := range row {
			if text, ok := v.(string); ok {
				row[i] = textfile.Storable(text)
			} else if slices.Contains(booleans, t.columns[i]) {
				row[i] = v != int64(0)
			}
		}
		return row, err
	}))
	if err == nil {
		_, err = to.Exec(ctx, "ANALYZE ringback."+t.name)
	}
	return err
}
