package data

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// installing has nodes that start together take turns.
var installing = store.Task("install")

var errWrongKey = errors.New("--encryption-key: this is not the key that the database's secrets are encrypted with; if it is from an env file, see whether its quotes were kept")

// unlockSecrets proves the encryption key against the database, or makes a new database that key's.
func (d *Data) unlockSecrets(ctx context.Context, dir, key string) error {
	return d.Store.Write(installing, func(tx *store.Tx) error {
		installed, err := tx.Read.Installation(ctx)
		if err != nil {
			return err
		}
		if key == "" {
			key, err = storedEncryptionKey(dir, installed == nil)
			if err != nil {
				return err
			}
		}
		d.key = key
		d.Box, err = seal.New(key)
		if err != nil {
			return err
		}
		if installed == nil {
			fresh := store.Installation{ID: rand.Text()}
			fresh.KeyCheck, err = seal.Value(d.Box, fresh.ID)
			tx.Install(fresh)
			return err
		}
		if _, err := seal.Open[string](d.Box, installed.KeyCheck); err != nil {
			return errWrongKey
		}
		return nil
	})
}
