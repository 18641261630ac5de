package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// Each format has a file of the same number for each database.
//
//go:embed migrations
var migrations embed.FS

func latestFormat() int64 {
	files, _ := migrations.ReadDir("migrations/sqlite") // they are embedded
	return int64(len(files))
}

func checkFormat(stored int64) error {
	if known := latestFormat(); stored > known {
		return fmt.Errorf("a newer Ringback wrote it (format %d; this one reads up to %d): run that release or a later one", stored, known)
	}
	return nil
}

func newProvider(db *sql.DB, dialect goose.Dialect, folder, table string) (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations/"+folder)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, db, files, goose.WithTableName(table))
}

func migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, folder, table string) error {
	provider, err := newProvider(db, dialect, folder, table)
	if err != nil {
		return err
	}
	stored, _, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if err := checkFormat(stored); err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
