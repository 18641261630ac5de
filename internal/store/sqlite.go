package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

const (
	readConnections = 8
	busyTimeout     = "busy_timeout(10000)"
)

// sqliteFile is a database of one node, which holds every partition and needs no locks.
type sqliteFile struct {
	writes, readers *sql.DB
	prepared        sync.Map // query text → *sql.Stmt on readers
}

// OpenSQLite opens the file at path, making and migrating it as needed.
// The caller sees to it that no other process writes the file.
func OpenSQLite(ctx context.Context, path string, o Options) (*Store, error) {
	db, err := openSQLite(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	c := &sqliteSession{prepared: map[string]*sql.Stmt{}}
	if err = db.readers.QueryRowContext(ctx, "SELECT seq FROM writers").Scan(&c.seq); err == nil {
		c.conn, err = db.writes.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.close())
	}
	// A crash may have left the log with rows that were deleted just before it. A failure here comes up again.
	_, _ = c.checkpoint()
	s := newStore(o)
	s.start(db, c, false)
	return s, nil
}

func openSQLite(ctx context.Context, path string) (*sqliteFile, error) {
	// fdatasync spares the file's timestamps and nothing else. A system that lacks it keeps fsync.
	_, _ = sqlite.Fdatasync(true)
	// SQLite would make the file readable by all, and gives its log the file's mode.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := f.Close(); err != nil {
		return nil, err
	}
	if err := refuseNewer(ctx, path); err != nil {
		return nil, err
	}
	// In WAL mode only FULL syncs the log at each commit, and on macOS only fullfsync reaches the disk.
	// Without secure_delete, what a customer has deleted would stay readable in the file's free pages.
	db := new(sqliteFile)
	db.writes, err = connect(path, 1, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)", "secure_delete(1)",
		"cache_size(-8192)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)", "temp_store(MEMORY)")
	if err != nil {
		return nil, err
	}
	if err = migrate(ctx, db.writes, goose.DialectSQLite3, "sqlite", goose.DefaultTablename); err == nil {
		db.readers, err = connect(path, readConnections, "query_only(1)", "cache_size(-1024)", "temp_store(MEMORY)")
	}
	if err != nil {
		return nil, errors.Join(err, db.writes.Close())
	}
	return db, nil
}

// refuseNewer looks without the right to write, since even closing a connection that has it folds the log into the file.
func refuseNewer(ctx context.Context, path string) error {
	db, err := connectWith(path, 1, url.Values{"mode": {"ro"}})
	if err != nil {
		return err
	}
	defer db.Close()
	var stored int64
	_ = db.QueryRowContext(ctx, "SELECT max(version_id) FROM "+goose.DefaultTablename).Scan(&stored) // a new file has none; other trouble comes up again
	return checkFormat(stored)
}

func connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	return connectWith(path, connections, url.Values{"_pragma": pragmas})
}

func connectWith(path string, connections int, params url.Values) (*sql.DB, error) {
	params.Add("_pragma", busyTimeout)
	file := url.URL{Path: filepath.ToSlash(path)}
	db, err := sql.Open("sqlite", "file:"+file.EscapedPath()+"?"+params.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func (db *sqliteFile) read(ctx context.Context, r request) error {
	stmt, ok := db.prepared.Load(r.query)
	if !ok {
		fresh, err := db.readers.PrepareContext(ctx, r.query)
		if err != nil {
			return explainSQLite(err)
		}
		if stmt, ok = db.prepared.LoadOrStore(r.query, fresh); ok {
			defer fresh.Close()
		}
	}
	return explainSQLite(runPrepared(ctx, stmt.(*sql.Stmt), r))
}

func runPrepared(ctx context.Context, stmt *sql.Stmt, r request) error {
	if r.read == nil {
		_, err := stmt.ExecContext(ctx, r.args...)
		return err
	}
	rows, err := stmt.QueryContext(ctx, r.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := r.read(rows); err != nil {
		return err
	}
	return rows.Err()
}

const sqliteEpoch = 1

func (*sqliteFile) membership() Membership {
	return Membership{Epoch: sqliteEpoch, Nodes: []int64{sqliteEpoch}}
}

// The last connection to close folds the log into the file, which a read-only one cannot do.
func (db *sqliteFile) close() error { return errors.Join(db.readers.Close(), db.writes.Close()) }
