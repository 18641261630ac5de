// Package sqlite owns the database of a single node: one file, with one connection that writes and a pool that reads.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"slices"
	"sync"

	"modernc.org/sqlite"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/store/migrations"
)

// Epoch is that of the one node.
const Epoch = 1

// DB is an open file.
type DB struct {
	// Readers is the pool behind [DB.Read].
	Readers  *sql.DB
	prepared sync.Map // query text → *sql.Stmt on Readers
	writes   *sql.DB
	session  *session
}

// Open opens the file at path, making and migrating it as needed.
// The caller sees to it that no other process writes the file.
func Open(ctx context.Context, path string) (*DB, error) {
	if err := prepareFile(ctx, path); err != nil {
		return nil, err
	}
	writing := slices.Concat(durable, []string{"cache_size(-8192)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)"})
	writes, err := connect(uri(path), 1, writing...)
	if err != nil {
		return nil, err
	}
	readers, err := connect(uri(path), driver.ReadConnections, "query_only(1)", "cache_size(-1024)")
	if err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	session, err := openSession(ctx, writes)
	if err != nil {
		return nil, errors.Join(err, readers.Close(), writes.Close())
	}
	// A crash may have left the log with rows that were deleted just before it. A failure here comes up again.
	_, _ = session.checkpoint()
	return &DB{Readers: readers, writes: writes, session: session}, nil
}

func prepareFile(ctx context.Context, path string) error {
	// fdatasync spares the file's timestamps and nothing else. A system that lacks it keeps fsync.
	_, _ = sqlite.Fdatasync(true)
	// SQLite would make the file readable by all, and gives its log the file's mode.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := refuseNewer(ctx, path); err != nil {
		return err
	}
	// The file remembers its journal mode.
	return Migrate(ctx, path, migrations.Latest(), "journal_mode(WAL)", "temp_store(MEMORY)")
}

// Read prepares each query once.
func (db *DB) Read(ctx context.Context, r driver.Request) error {
	stmt, ok := db.prepared.Load(r.Query)
	if !ok {
		fresh, err := db.Readers.PrepareContext(ctx, r.Query)
		if err != nil {
			return explain(err)
		}
		stmt, ok = db.prepared.LoadOrStore(r.Query, fresh)
		if ok {
			defer fresh.Close()
		}
	}
	return explain(driver.RunPrepared(ctx, stmt.(*sql.Stmt), r))
}

// Session returns the connection that writes.
func (db *DB) Session() driver.Session { return db.session }

// Checkpoint folds the write-ahead log into the file, and reports false if a reader still needs the log.
// Only the writer may call it, between two batches.
func (db *DB) Checkpoint() (emptied bool, err error) { return db.session.checkpoint() }

// Close closes the writer last. The last connection folds the log into the file, which a read-only one cannot do.
func (db *DB) Close() error {
	return errors.Join(db.session.close(), db.Readers.Close(), db.writes.Close())
}
