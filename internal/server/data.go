package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/seal"
	"github.com/ringback-dev/ringback/internal/store"
)

// The names in the data folder.
const (
	lockFile          = "lock"
	databaseFile      = "ringback.db"
	adminKeyFile      = "admin.key"
	encryptionKeyFile = "encryption.key"
)

// data is what an installation keeps.
type data struct {
	store *store.Store
	blobs blob.Store
	box   *seal.Box
	// closers undo what has been opened, last first.
	closers []func() error
}

func (d *data) close() (err error) {
	for _, closer := range slices.Backward(d.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// open opens the database and the file store, and proves that they and the encryption key belong together.
func (d *data) open(ctx context.Context, cfg config.Storage, o store.Options) (err error) {
	if err := d.openStores(ctx, cfg, o); err != nil {
		return err
	}
	if err := d.unlockSecrets(ctx, cfg); err != nil {
		return err
	}
	return d.claimBlobs(ctx)
}

func (d *data) openStores(ctx context.Context, cfg config.Storage, o store.Options) (err error) {
	if err := blob.MakeDir(cfg.Data); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	if cfg.Database != "" {
		if d.store, err = store.OpenPostgres(ctx, cfg.Database, o); err != nil {
			return fmt.Errorf("--database: %w", err)
		}
	} else if err := d.lockFolder(cfg.Data); err != nil {
		return err
	} else if d.store, err = store.OpenSQLite(ctx, filepath.Join(cfg.Data, databaseFile), o); err != nil {
		return err
	}
	d.closers = append(d.closers, d.store.Close)
	if d.blobs, err = blob.Open(cfg.Blobs, cfg.Data); err != nil {
		return fmt.Errorf("--blobs: %w", err)
	}
	return nil
}

func (d *data) lockFolder(dir string) error {
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("--data: %w", err)
	} else if !locked {
		return fmt.Errorf("--data: another Ringback is using %s; stop it, or name another folder", dir)
	}
	d.closers = append(d.closers, lock.Close)
	return nil
}

// ready shows that the database can be written and the file store is there.
func (d *data) ready(ctx context.Context) error {
	if err := d.store.Check(ctx); err != nil {
		return err
	}
	_, err := d.blobs.Mark(ctx)
	return err
}
