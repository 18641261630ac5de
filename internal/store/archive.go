package store

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// Archive is a database opened to be worked on as a whole, in the format that it has.
// It is no node, and a server may be running on it.
type Archive struct {
	Reader
	db     *sql.DB
	format int64
}

func newArchive(db *sql.DB, shared bool) *Archive {
	a := &Archive{db: db}
	a.Reader = Reader{run: a.read, shared: shared}
	return a
}

// OpenArchive opens the database at a postgres:// URL, or if that is empty the SQLite file at path.
func OpenArchive(ctx context.Context, path, url string) (*Archive, error) {
	db, err := connectArchive(path, url)
	if err != nil {
		return nil, err
	}
	a := newArchive(db, url != "")
	a.format, err = value[int64](ctx, a.Reader, "SELECT max(version_id) FROM "+goose.DefaultTablename)
	if err == nil {
		err = checkFormat(a.format)
	}
	if err != nil {
		return nil, errors.Join(explainStart(err), a.Close())
	}
	return a, nil
}

func connectArchive(path, url string) (*sql.DB, error) {
	if url != "" {
		return plainPostgres(url)
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return connect(path, 2, "synchronous(FULL)", "fullfsync(1)")
}

// Outdated reports whether the data is in an earlier release's format.
func (a *Archive) Outdated() bool { return a.format < latestFormat() }

// SetFiles changes [Installation.Files].
func (a *Archive) SetFiles(ctx context.Context, files string) error {
	_, err := values[string](ctx, a.Reader, "UPDATE installation SET files = ? RETURNING id", files)
	return err
}

// SwapFiles is [Tx.SwapFiles].
func (a *Archive) SwapFiles(ctx context.Context, read, files string) error {
	_, err := values[string](ctx, a.Reader, "UPDATE installation SET files = ? WHERE files = ? RETURNING id", files, read)
	return err
}

// plainPostgres connects in a way that works through a pooler too.
func plainPostgres(url string) (*sql.DB, error) {
	config, err := parsePostgres(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return stdlib.OpenDB(*config.ConnConfig), nil
}

// Close closes the database.
func (a *Archive) Close() error { return a.db.Close() }

func (a *Archive) read(ctx context.Context, r request) error {
	if a.shared {
		r.query, r.args = forPostgres(r)
	}
	rows, err := a.db.QueryContext(ctx, r.query, r.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := r.read(rows); err != nil {
		return err
	}
	return rows.Err()
}

// HoldFiles keeps the servers from removing files until a time.
func (a *Archive) HoldFiles(ctx context.Context, until time.Time) error {
	_, err := values[string](ctx, a.Reader, "UPDATE installation SET files_held = ?1 WHERE files_held < ?1 RETURNING id", int64(At(until)))
	return err
}

// FilesHeld reports whether a backup may be about to copy files that no row names any more.
func (r Reader) FilesHeld(ctx context.Context) (bool, error) {
	return value[bool](ctx, r, "SELECT files_held > ? FROM installation", int64(At(time.Now())))
}

// BlobsAfter returns the next keys of the files that are in the blob store.
func (r Reader) BlobsAfter(ctx context.Context, key string, limit int) ([]string, error) {
	return values[string](ctx, r, "SELECT key FROM files WHERE key > ? AND NOT inline ORDER BY key LIMIT ?", key, limit)
}

// CountBlobs returns the number of files that are in the blob store.
func (r Reader) CountBlobs(ctx context.Context) (int64, error) {
	return value[int64](ctx, r, "SELECT count(*) FROM files WHERE NOT inline")
}

// SaveAs writes the database, as of one moment, to a new SQLite file. It keeps
// the format, so that a backup from before an upgrade serves to undo the upgrade.
func (a *Archive) SaveAs(ctx context.Context, path string) error {
	// SQLite would make the file readable by all.
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	if !a.shared {
		if _, err := a.db.ExecContext(ctx, "VACUUM INTO ?", path); err != nil {
			return err
		}
	}
	to, err := connectArchive(path, "")
	if err != nil {
		return err
	}
	if a.shared {
		err = fromPostgres(ctx, a.db, to, a.format)
	}
	if err == nil {
		_, err = to.ExecContext(ctx, "UPDATE installation SET files_held = 0")
	}
	return errors.Join(err, to.Close())
}
