package data

import (
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store/archive"
)

// Inventory compares the job files that a database names with those in a store.
type Inventory struct {
	// Present and Missing count the files that the database names.
	Present, Missing int64
	// Unknown counts the store's other files, which a server will remove.
	Unknown int64
}

// Adopt makes a database the owner of the file store that another copy of it has, as a restore needs.
// When it returns, a server of that copy can no longer add or remove files.
func Adopt(ctx context.Context, places config.Places) (Inventory, error) {
	db, err := openArchive(ctx, places)
	if err != nil {
		return Inventory{}, err
	}
	defer db.Close()
	blobs, err := blob.Open(places)
	if err != nil {
		return Inventory{}, fmt.Errorf("--blobs: %w", err)
	}
	o, err := readOwnership(ctx, db.Reader, blobs)
	if err != nil {
		return Inventory{}, err
	}
	if o.foreign() {
		return Inventory{}, fmt.Errorf("--blobs: %w", o.wrongMark())
	}
	found, err := takeInventory(ctx, db, blobs)
	if err != nil {
		return found, err
	}
	// A store that has lost its mark is known by its files.
	if o.mark == "" && found.Present == 0 {
		return found, fmt.Errorf("--blobs: %w", o.wrongMark())
	}
	now, err := findHome(ctx, db.Reader, blobs, places)
	if err != nil {
		return found, err
	}
	return found, takeOver(ctx, db, o, now)
}

func takeOver(ctx context.Context, db *archive.Archive, o ownership, now home) error {
	c := o.claim
	c.Next = newMark(o.installed.ID)
	c.Home = now
	begun := encode(c)
	if err := db.SetFiles(ctx, begun); err != nil {
		return err
	}
	c, err := handOver(ctx, o.blobs, c)
	if err != nil {
		return err
	}
	// A node that has started meanwhile may have finished the hand-over, and stamped the store since.
	return db.SwapFiles(ctx, begun, encode(c))
}

func takeInventory(ctx context.Context, db *archive.Archive, blobs blob.Store) (found Inventory, err error) {
	named, err := db.CountBlobs(ctx)
	if err != nil {
		return found, err
	}
	err = walkAll(ctx, blobs, func(keys []string) error {
		unknown, err := db.UnknownFiles(ctx, keys)
		found.Unknown += int64(len(unknown))
		found.Present += int64(len(keys) - len(unknown))
		return err
	})
	found.Missing = max(named-found.Present, 0)
	return found, err
}
