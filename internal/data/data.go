// Package data owns an installation's data as a whole: opening its database,
// files and keys together, keeping the file store to one database,
// backing them up, moving them to PostgreSQL, and changing the encryption key.
package data

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// The names in the data folder.
const (
	lockFile          = "lock"
	databaseFile      = "ringback.db"
	unfinishedFile    = "unfinished.db"
	adminKeyFile      = "admin.key"
	encryptionKeyFile = "encryption.key"
	// newKeyFile holds a generated key until the database is encrypted with it.
	newKeyFile = "encryption.key.new"
	// rekeyingFile is there from before a change of key until SQLite's files hold nothing that the old key opens.
	rekeyingFile = "rekeying"
)

// Data is an installation's, open for one node to serve.
type Data struct {
	Store *store.Store
	// Blobs refuses to add or remove files once another database has taken the file store over.
	Blobs blob.Store
	Box   *seal.Box
	// key is the encryption key, wherever it came from.
	key   string
	guard *guard
	lock  *flock.Flock // nil on PostgreSQL
}

// Open opens the database and the file store, and proves that they and the encryption key belong together.
func Open(ctx context.Context, places config.Places, encryptionKey string, o store.Options) (*Data, error) {
	d := new(Data)
	err := d.openStore(ctx, places, o)
	if err == nil {
		err = d.unlockSecrets(ctx, places.Data, encryptionKey)
	}
	if err == nil {
		err = d.openBlobs(ctx, places, o.Log)
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Data) openStore(ctx context.Context, places config.Places, o store.Options) (err error) {
	if err := blob.MakeDir(places.Data); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	if places.Database != "" {
		d.Store, err = store.OpenPostgres(ctx, places.Database, o)
		if err != nil {
			return fmt.Errorf("--database: %w", err)
		}
		return nil
	}
	d.lock, err = lockFolder(places.Data)
	if err != nil {
		return err
	}
	if err := mendRekey(ctx, places.Data); err != nil {
		return err
	}
	d.Store, err = store.OpenSQLite(ctx, filepath.Join(places.Data, databaseFile), o)
	return err
}

func (d *Data) openBlobs(ctx context.Context, places config.Places, log *slog.Logger) error {
	blobs, err := blob.Open(places)
	if err == nil {
		err = claimBlobs(ctx, d.Store, blobs, places)
	}
	if err == nil {
		d.guard, err = startGuard(ctx, d.Store, blobs, log)
	}
	if err != nil {
		return fmt.Errorf("--blobs: %w", err)
	}
	d.Blobs = d.guard
	return nil
}

func lockFolder(dir string) (*flock.Flock, error) {
	if existing(dir, unfinishedFile) != "" {
		return nil, fmt.Errorf("--data: %s is a backup that did not finish; name a whole one", dir)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("--data: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("--data: another Ringback is using %s; stop it, or name another folder", dir)
	}
	return lock, nil
}

// existing returns the path of a file in a folder, or "" if it is not there.
func existing(dir, name string) string {
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return path
}

// Close commits the writes that wait, and lets go of it all.
func (d *Data) Close() (err error) {
	if d.guard != nil {
		d.guard.close()
	}
	if d.Store != nil {
		err = d.Store.Close()
	}
	if d.lock != nil {
		err = errors.Join(err, d.lock.Close())
	}
	return err
}

// Check shows that the database can be written and that the file store is there and still its own.
func (d *Data) Check(ctx context.Context) error {
	if err := d.Store.Check(ctx); err != nil {
		return err
	}
	_, err := d.guard.verify(ctx)
	return err
}
