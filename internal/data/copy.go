package data

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store/archive"
)

// Copy copies a stopped installation from SQLite to an empty PostgreSQL database, and its files to the
// file store at blobs. If that is empty or the store that they are in, the store passes to the new
// database. It returns the number of files copied.
func Copy(ctx context.Context, from config.Places, database, blobs string) (files int64, err error) {
	db, err := openArchive(ctx, from)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	lock, err := lockFolder(from.Data)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	if err := mendRekey(ctx, from.Data); err != nil {
		return 0, err
	}
	source, o, err := markedBlobs(ctx, db, from)
	if err != nil {
		return 0, err
	}
	if db.Outdated() || o.fromFirstRelease() {
		return 0, errOutdated
	}
	to, err := blob.Open(config.Places{Data: from.Data, Blobs: cmp.Or(blobs, from.Blobs), CAFile: from.CAFile})
	if err != nil {
		return 0, fmt.Errorf("--blobs: %w", err)
	}
	same, err := blob.Same(ctx, source, to)
	if err != nil {
		return 0, fmt.Errorf("--blobs: %w", err)
	}
	if same {
		return 0, copyAndHandOver(ctx, db, o, from, database)
	}
	err = db.CopyTo(ctx, database, func(place string) (string, error) {
		// The mark comes from the new database, so that the same copy can be tried again and no other can write there.
		mark := markPrefix + o.installed.ID + " " + place
		c, err := reserve(ctx, to, mark, place)
		if err != nil {
			return "", fmt.Errorf("--blobs: %w", err)
		}
		files, err = copyFiles(ctx, db, source, to)
		return encode(c), err
	})
	return files, err
}

// copyAndHandOver changes the store's mark last, so that a copy which fails leaves the SQLite database its owner.
// If it is cut off just before that, the store goes to whichever database is served first.
func copyAndHandOver(ctx context.Context, db *archive.Archive, o ownership, from config.Places, database string) error {
	now, err := findHome(ctx, db.Reader, o.blobs, from)
	if err != nil {
		return err
	}
	if !o.handedOver() {
		if err := o.check(); err != nil {
			return err
		}
	}
	if err := o.checkHome(now, from); err != nil {
		return err
	}
	c := claim{Mark: o.mark, Next: newMark(o.installed.ID), Stamp: o.stamp}
	err = db.CopyTo(ctx, database, func(place string) (string, error) {
		c.Home = home{Database: place, Blobs: now.Blobs}
		return encode(c), nil
	})
	if err != nil {
		return err
	}
	if err := o.blobs.SetNote(ctx, blob.Mark, c.Next); err != nil {
		return fmt.Errorf("the database is copied, but its file store did not answer; start a node on it, which takes the store over: %w", err)
	}
	return nil
}

// reserve marks an empty store for a new database before any file is copied there, and returns that database's claim.
func reserve(ctx context.Context, to blob.Store, mark, database string) (claim, error) {
	c := claim{Mark: mark, Home: home{Database: database}}
	found, err := to.Note(ctx, blob.Mark)
	if err != nil || found == mark {
		return c, err
	}
	if found != "" {
		return c, fmt.Errorf("%s holds the files of another database; name an empty place", to)
	}
	if err := mustHoldNoFiles(ctx, to); err != nil {
		return c, err
	}
	return c, to.SetNote(ctx, blob.Mark, mark)
}
