package data

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/ringback-dev/ringback/internal/seal"
	"github.com/ringback-dev/ringback/internal/store"
)

// installing has nodes that start together take turns.
var installing = store.Task("install")

// unlockSecrets proves the encryption key against the database, or makes a new database that key's.
func (d *Data) unlockSecrets(ctx context.Context, dir, key string) error {
	return d.Store.Write(installing, func(tx *store.Tx) error {
		installed, err := tx.Read.Installation(ctx)
		if err != nil {
			return err
		}
		if key == "" {
			if key, err = storedEncryptionKey(dir, installed == nil); err != nil {
				return err
			}
		}
		if d.Box, err = seal.New(key); err != nil {
			return err
		}
		if installed == nil {
			fresh := store.Installation{ID: rand.Text()}
			fresh.KeyCheck, err = seal.Value(d.Box, fresh.ID)
			tx.Install(fresh)
			return err
		}
		if _, err := seal.Open[string](d.Box, installed.KeyCheck); err != nil {
			return errors.New("--encryption-key: this is not the key that the database's secrets are encrypted with")
		}
		return nil
	})
}

// foreign reports whether a file store's mark is another installation's.
func foreign(mark string, i *store.Installation) bool {
	return mark != "" && !strings.HasPrefix(mark, i.ID)
}

// claimBlobs refuses a file store that is not this database's, since the sweep of
// orphans would empty it, and files put there would be lost to the other nodes.
func (d *Data) claimBlobs(ctx context.Context) error {
	mark, err := d.Blobs.Mark(ctx)
	if err != nil {
		return fmt.Errorf("--blobs: %w", err)
	}
	if i, err := d.Store.Installation(ctx); err != nil || mark != "" && mark == i.Files {
		return err
	}
	return d.Store.Write(installing, func(tx *store.Tx) error {
		i, err := tx.Read.Installation(ctx)
		if err != nil {
			return err
		}
		tx.TakeTime()
		mark, err := d.Blobs.Mark(ctx)
		hasFiles, readErr := tx.Read.HasBlobs(ctx)
		switch err = cmp.Or(err, readErr); {
		case err != nil || mark != "" && mark == i.Files:
			return err
		case foreign(mark, i):
			return fmt.Errorf("--blobs: %s holds the files of another database; name this database's, or an empty place", d.Blobs)
		case hasFiles:
			return fmt.Errorf("--blobs: the database's job files are not in %s; name their place, or move all of it there", d.Blobs)
		case i.Files != "" && !tx.Alone():
			return fmt.Errorf("--blobs: the other nodes do not keep their files in %s; give all nodes the same s3:// URL or shared folder", d.Blobs)
		}
		i.Files = i.ID + " " + rand.Text()
		tx.Install(*i)
		return d.Blobs.SetMark(ctx, i.Files)
	})
}
