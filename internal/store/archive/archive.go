// Package archive owns work on a database as a whole: a backup, a move between the two kinds, and a change of key.
package archive

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/store/migrations"
	"github.com/ringback-dev/ringback/internal/store/postgres"
	"github.com/ringback-dev/ringback/internal/store/sqlite"
)

// Archive is a database opened in the format that it has. It is no node, and a server may be running on it.
type Archive struct {
	store.Reader
	db       *sql.DB
	postgres bool
	format   int64
}

// Open opens the database at a postgres:// URL, or if that is empty the SQLite file at path.
func Open(ctx context.Context, path, url string) (*Archive, error) {
	db, err := connect(path, url)
	if err != nil {
		return nil, err
	}
	a := &Archive{db: db, postgres: url != "", Reader: sqliteReader(db)}
	if a.postgres {
		a.Reader = postgresReader(db)
	}
	err = db.QueryRowContext(ctx, "SELECT max(version_id) FROM "+migrations.VersionTable).Scan(&a.format)
	if err == nil {
		err = migrations.Check(a.format)
	}
	if err != nil {
		return nil, errors.Join(postgres.ExplainStart(err), a.Close())
	}
	return a, nil
}

func connect(path, url string) (*sql.DB, error) {
	if url != "" {
		return postgres.ConnectPlain(url)
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return sqlite.Connect(path)
}

func sqliteReader(db *sql.DB) store.Reader {
	return store.SQLiteReader(func(ctx context.Context, r driver.Request) error {
		return driver.Run(ctx, db, r)
	})
}

func postgresReader(db *sql.DB) store.Reader {
	return store.PostgresReader(func(ctx context.Context, r driver.Request) error {
		r.Query, r.Args = postgres.Statement(r)
		return driver.Run(ctx, db, r)
	})
}

// Outdated reports whether the data is in an earlier release's format.
func (a *Archive) Outdated() bool { return a.format < migrations.Latest() }

// SetFiles changes [store.Installation.Files].
func (a *Archive) SetFiles(ctx context.Context, files string) error {
	_, err := a.db.ExecContext(ctx, "UPDATE ringback.installation SET files = $1", files)
	return err
}

// SwapFiles is [store.Tx.SwapFiles].
func (a *Archive) SwapFiles(ctx context.Context, read, files string) error {
	_, err := a.db.ExecContext(ctx, "UPDATE ringback.installation SET files = $1 WHERE files = $2", files, read)
	return err
}

// KeepFiles keeps the servers from removing files until a time.
func (a *Archive) KeepFiles(ctx context.Context, until time.Time) error {
	_, err := a.db.ExecContext(ctx, "UPDATE ringback.installation SET files_held = $1 WHERE files_held < $1", int64(store.At(until)))
	return err
}

// SaveAs writes the database, as of one moment, to a new SQLite file. It keeps
// the format, so that a backup from before an upgrade serves to undo the upgrade.
func (a *Archive) SaveAs(ctx context.Context, path string) error {
	// SQLite would make the file readable by all.
	err := os.WriteFile(path, nil, 0o600)
	if err != nil {
		return err
	}
	if a.postgres {
		err = sqlite.Migrate(ctx, path, a.format)
	} else {
		_, err = a.db.ExecContext(ctx, "VACUUM ringback INTO $1", path)
	}
	if err != nil {
		return err
	}
	to, err := sqlite.Connect(path)
	if err != nil {
		return err
	}
	if a.postgres {
		err = fromPostgres(ctx, a.db, to)
	}
	if err == nil {
		_, err = to.ExecContext(ctx, "UPDATE ringback.installation SET files_held = 0")
	}
	return errors.Join(err, to.Close())
}

// Close closes the database.
func (a *Archive) Close() error { return a.db.Close() }
