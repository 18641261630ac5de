package data

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store/archive"
)

var errOutdated = errors.New(`an earlier release wrote this data; upgrade it first: start "ringback serve" of this release with the server's settings, and stop it again`)

// openArchive opens the database of an installation for a command other than serve. It makes and migrates nothing.
func openArchive(ctx context.Context, places config.Places) (*archive.Archive, error) {
	db, err := archive.Open(ctx, filepath.Join(places.Data, databaseFile), places.Database)
	switch {
	case places.Database == "" && errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("--data: %s holds no database; name the server's folder", places.Data)
	case err != nil:
		return nil, fmt.Errorf("the database: %w", err)
	}
	installed, err := db.Installation(ctx)
	if err == nil && installed == nil {
		err = errors.New("no server has run on this database")
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// markedBlobs opens a file store to be read, for which it is enough that it has the database's mark.
func markedBlobs(ctx context.Context, db *archive.Archive, places config.Places) (blob.Store, ownership, error) {
	blobs, err := blob.Open(places)
	if err != nil {
		return nil, ownership{}, err
	}
	o, err := readOwnership(ctx, db.Reader, blobs)
	if err == nil && o.mark != o.claim.Mark && !o.handedOver() {
		err = o.wrongMark()
	}
	return blobs, o, err
}
