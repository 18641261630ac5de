// Package migrations owns the formats of the stored data. Each has a file of the same number for each database.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed sqlite postgres
var files embed.FS

// VersionTable lists the formats that a database has been through.
const VersionTable = "ringback." + goose.DefaultTablename

// Latest is the format that this release writes.
func Latest() int64 {
	all, _ := files.ReadDir("sqlite") // they are embedded
	return int64(len(all))
}

// Check refuses the format of a later release.
func Check(stored int64) error {
	if stored > Latest() {
		return fmt.Errorf("a newer Ringback wrote it (format %d; this one reads up to %d): run that release or a later one", stored, Latest())
	}
	return nil
}

// SQLite brings the main database of a connection up to a format.
func SQLite(ctx context.Context, db *sql.DB, format int64) error {
	return migrate(ctx, db, goose.DialectSQLite3, "sqlite", goose.DefaultTablename, format)
}

// Postgres brings the schema ringback up to the latest format.
func Postgres(ctx context.Context, db *sql.DB) error {
	return migrate(ctx, db, goose.DialectPostgres, "postgres", VersionTable, Latest())
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder, table string, format int64) error {
	own, err := fs.Sub(files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, own, goose.WithTableName(table))
	if err != nil {
		return err
	}
	stored, _, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if err := Check(stored); err != nil {
		return err
	}
	_, err = provider.UpTo(ctx, format)
	return err
}
