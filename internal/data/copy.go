package data

import (
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
)

// Copy copies a stopped installation from SQLite to an empty PostgreSQL database, and its
// files to the file store at blobs unless that is empty. It returns the number of files copied.
func Copy(ctx context.Context, from config.Places, database, blobs string) (files int64, err error) {
	db, source, err := openArchive(ctx, from)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	lock, err := lockFolder(from.Data)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	err = db.CopyTo(ctx, database, func() error {
		if blobs == "" {
			return nil
		}
		to, err := blob.Open(blobs, from.Data)
		if err != nil || to.String() == source.String() {
			return err
		}
		if err := mustBeFreeFor(ctx, db, to); err != nil {
			return fmt.Errorf("--blobs: %w", err)
		}
		files, err = copyFiles(ctx, db, source, to)
		return err
	})
	return files, err
}

func mustBeFreeFor(ctx context.Context, db *store.Archive, to blob.Store) error {
	installed, err := db.Installation(ctx)
	if err != nil {
		return err
	}
	mark, err := to.Mark(ctx)
	if err == nil && foreign(mark, installed) {
		err = fmt.Errorf("%s holds the files of another database; name an empty place", to)
	}
	return err
}
