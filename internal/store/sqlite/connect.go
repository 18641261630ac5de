package sqlite

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"slices"

	"modernc.org/sqlite"

	"github.com/ringback-dev/ringback/internal/store/migrations"
)

const busyTimeout = "busy_timeout(10000)"

// durable has each commit reach the disk. In WAL mode only FULL syncs the log at each commit, and on macOS only fullfsync
// goes past the drive's cache. Without secure_delete, what a customer has deleted would stay readable in free pages.
var durable = []string{"synchronous(FULL)", "fullfsync(1)", "secure_delete(1)"}

func uri(path string) string {
	file := url.URL{Path: filepath.ToSlash(path)}
	return "file:" + file.EscapedPath()
}

// attaching gives each connection the file under the name ringback, so that a query names its tables as it does on PostgreSQL.
type attaching struct {
	sqldriver.Connector
	uri     string
	pragmas []string
}

func (a attaching) Connect(ctx context.Context) (sqldriver.Conn, error) {
	conn, err := a.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.attach(ctx, conn.(sqldriver.ExecerContext)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

func (a attaching) attach(ctx context.Context, conn sqldriver.ExecerContext) error {
	_, err := conn.ExecContext(ctx, "ATTACH $1 AS ringback", []sqldriver.NamedValue{{Ordinal: 1, Value: a.uri}})
	if err != nil {
		return err
	}
	for _, pragma := range a.pragmas {
		if _, err := conn.ExecContext(ctx, "PRAGMA ringback."+pragma, nil); err != nil {
			return err
		}
	}
	return nil
}

func connect(uri string, connections int, pragmas ...string) (*sql.DB, error) {
	empty, err := sqlite.NewConnector("file::memory:?_pragma=" + busyTimeout + "&_pragma=temp_store(MEMORY)")
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(attaching{empty, uri, pragmas})
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

// Connect opens a file in the format that it has, for work on it as a whole.
func Connect(path string) (*sql.DB, error) {
	// A copy of the whole database is too large for memory.
	return connect(uri(path), 2, append(durable, "temp_store(FILE)")...)
}

// Migrate brings a file up to a format. The migrations name no schema, so the file is their connection's main database.
func Migrate(ctx context.Context, path string, format int64, pragmas ...string) error {
	settings := url.Values{"_pragma": slices.Concat([]string{busyTimeout}, durable, pragmas)}
	db, err := sql.Open("sqlite", uri(path)+"?"+settings.Encode())
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	err = migrations.SQLite(ctx, db, format)
	return errors.Join(err, db.Close())
}

// refuseNewer looks without the right to write, since even closing a connection that has it folds the log into the file.
func refuseNewer(ctx context.Context, path string) error {
	db, err := connect(uri(path)+"?mode=ro", 1)
	if err != nil {
		return err
	}
	defer db.Close()
	var stored int64
	_ = db.QueryRowContext(ctx, "SELECT max(version_id) FROM "+migrations.VersionTable).Scan(&stored) // a new file has none; other trouble comes up again
	return migrations.Check(stored)
}
