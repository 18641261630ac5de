package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
)

//go:embed migrations/*.sql
var migrations embed.FS

const readConnections = 8

// openSQLite returns the writer's one connection and the pool of readers.
func openSQLite(ctx context.Context, path string) (writes, readers *sql.DB, err error) {
	// fdatasync spares the file's timestamps and nothing else. A system that lacks it keeps fsync.
	_, _ = sqlite.Fdatasync(true)
	// SQLite would make the file readable by all, and gives its log the file's mode.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, nil, err
	}
	if err := f.Close(); err != nil {
		return nil, nil, err
	}
	// In WAL mode only FULL syncs the log at each commit, and on macOS only fullfsync reaches the disk.
	writes, err = connect(path, 1, "journal_mode(WAL)", "synchronous(FULL)", "fullfsync(1)",
		"cache_size(-8192)", "wal_autocheckpoint(4000)", "journal_size_limit(67108864)", "temp_store(MEMORY)")
	if err != nil {
		return nil, nil, err
	}
	if err = migrate(ctx, writes); err == nil {
		readers, err = connect(path, readConnections, "query_only(1)", "cache_size(-1024)", "temp_store(MEMORY)")
	}
	if err != nil {
		return nil, nil, errors.Join(err, writes.Close())
	}
	return writes, readers, nil
}

func connect(path string, connections int, pragmas ...string) (*sql.DB, error) {
	params := url.Values{"_pragma": append(pragmas, "busy_timeout(10000)")}
	file := url.URL{Path: filepath.ToSlash(path)}
	db, err := sql.Open("sqlite", "file:"+file.EscapedPath()+"?"+params.Encode())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if stored > known {
		return fmt.Errorf("a newer Ringback wrote it (format %d; this one reads up to %d): run that release or a later one", stored, known)
	}
	_, err = provider.Up(ctx)
	return err
}
