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

	"github.com/ringback-dev/ringback/internal/store/postgres"
)

// sealedColumn has values that are encrypted under the installation's key.
type sealedColumn struct {
	table, name string
	// key is the table's primary key.
	key []string
}

var sealedColumns = []sealedColumn{
	{"installation", "key_check", []string{"id"}},
	{"accounts", "secrets", []string{"id"}},
	{"endpoints", "settings", []string{"seq"}},
	{"jobs", "file_url", []string{"seq"}},
	{"jobs", "callback", []string{"seq"}},
	{"job_tokens", "callback", []string{"seq"}},
	{"deliveries", "callback", []string{"event", "lane"}},
	{"deliveries", "sealed_url", []string{"event", "lane"}},
	{"receipts", "answer", []string{"account", "key"}},
	{"rejections", "message", []string{"seq"}},
}

// A page of sealed values ends at whichever of these comes first.
const (
	resealRows  = 250
	resealBytes = 8 << 20
)

var errNodesRunning = errors.New("a server is using the database; stop every node first, and allow --node-lease for one that was killed")

// Reseal replaces every sealed value with what change makes of it, in one transaction. An error of change undoes it all.
// On PostgreSQL it refuses while a node's lease is live. On SQLite the caller sees to it that no server runs.
func (a *Archive) Reseal(ctx context.Context, change func(column string, sealed []byte) ([]byte, error)) error {
	conn, err := a.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	options := new(sql.TxOptions)
	if a.postgres {
		options.Isolation = sql.LevelReadCommitted
	}
	tx, err := conn.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	r := resealer{conn: conn, tx: tx, postgres: a.postgres, change: change}
	if a.postgres {
		if err := expelAll(ctx, tx); err != nil {
			return err
		}
	}
	for _, c := range sealedColumns {
		if err := r.column(ctx, c); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// expelAll keeps every node out until the transaction ends, or refuses if one is live.
func expelAll(ctx context.Context, tx *sql.Tx) error {
	// The first look spares running nodes the wait for the lock, and the second is the one that counts.
	if err := mustHaveNoLiveNode(ctx, tx); err != nil {
		return err
	}
	// Every batch reads this table, so the lock also waits for the last one of a node whose lease has run out.
	if _, err := tx.ExecContext(ctx, "LOCK ringback.nodes"); err != nil {
		return err
	}
	if err := mustHaveNoLiveNode(ctx, tx); err != nil {
		return err
	}
	// The operator will throw the old key away, so the commit must be on disk whatever the database's setting.
	_, err := tx.ExecContext(ctx, "SET LOCAL synchronous_commit = on; DELETE FROM ringback.nodes")
	return err
}

func mustHaveNoLiveNode(ctx context.Context, tx *sql.Tx) error {
	var live bool
	err := tx.QueryRowContext(ctx, postgres.AnyLiveNode).Scan(&live)
	if live {
		return errNodesRunning
	}
	return err
}

// resealer is the transaction of [Archive.Reseal].
type resealer struct {
	conn     *sql.Conn
	tx       *sql.Tx
	postgres bool
	change   func(column string, sealed []byte) ([]byte, error)
}

type sealedRow struct {
	key   []any
	value []byte
}

func (r resealer) column(ctx context.Context, c sealedColumn) error {
	var after []any
	for {
		page, err := r.read(ctx, c, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for i := range page {
			page[i].value, err = r.change(c.table+"."+c.name, page[i].value)
			if err != nil {
				return err
			}
		}
		if err := r.write(ctx, c, page); err != nil {
			return err
		}
		after = page[len(page)-1].key
	}
}

// keyIs returns the condition that compares a row's whole key with the first arguments.
func (c sealedColumn) keyIs(operator string) string {
	arguments := make([]string, len(c.key))
	for i := range arguments {
		arguments[i] = fmt.Sprint("$", i+1)
	}
	return fmt.Sprintf("(%s) %s (%s)", strings.Join(c.key, ", "), operator, strings.Join(arguments, ", "))
}

// read returns the next rows that have a value, after a key or from the start.
func (r resealer) read(ctx context.Context, c sealedColumn, after []any) (page []sealedRow, err error) {
	condition := c.name + " IS NOT NULL"
	if after != nil {
		condition += " AND " + c.keyIs(">")
	}
	key := strings.Join(c.key, ", ")
	query := fmt.Sprintf("SELECT %s, %s FROM ringback.%s WHERE %s ORDER BY %s LIMIT %d", key, c.name, c.table, condition, key, resealRows)
	rows, err := r.tx.QueryContext(ctx, query, after...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	size := 0
	for size < resealBytes && rows.Next() {
		row := sealedRow{key: make([]any, len(c.key))}
		var fields []any
		for i := range row.key {
			fields = append(fields, &row.key[i])
		}
		if err := rows.Scan(append(fields, &row.value)...); err != nil {
			return nil, err
		}
		page = append(page, row)
		size += len(row.value)
	}
	return page, rows.Err()
}

func (r resealer) write(ctx context.Context, c sealedColumn, page []sealedRow) error {
	query := fmt.Sprintf("UPDATE ringback.%s SET %s = $%d WHERE %s", c.table, c.name, len(c.key)+1, c.keyIs("="))
	page = slices.DeleteFunc(slices.Clone(page), func(row sealedRow) bool { return len(row.value) == 0 })
	if r.postgres {
		return r.writePipelined(ctx, query, page)
	}
	update, err := r.tx.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer update.Close()
	for _, row := range page {
		if _, err := update.ExecContext(ctx, row.arguments()...); err != nil {
			return err
		}
	}
	return nil
}

// writePipelined takes one round trip for a page, which database/sql has no way to ask for.
func (r resealer) writePipelined(ctx context.Context, query string, page []sealedRow) error {
	var batch pgx.Batch
	for _, row := range page {
		batch.Queue(query, row.arguments()...)
	}
	return r.conn.Raw(func(conn any) error { return conn.(*stdlib.Conn).Conn().SendBatch(ctx, &batch).Close() })
}

func (row sealedRow) arguments() []any { return slices.Concat(row.key, []any{row.value}) }

// Scrub rewrites a SQLite file and empties its log, so that neither holds anything that was deleted or replaced.
func (a *Archive) Scrub(ctx context.Context) error {
	if _, err := a.db.ExecContext(ctx, "VACUUM ringback"); err != nil {
		return err
	}
	var busy, logged, moved int64
	err := a.db.QueryRowContext(ctx, "PRAGMA ringback.wal_checkpoint(TRUNCATE)").Scan(&busy, &logged, &moved)
	if busy != 0 {
		return errors.New("another program is reading the database")
	}
	return err
}
