package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/seal"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// installing has nodes that start together take turns.
var installing = store.Task("install")

// unlockSecrets proves the encryption key against the database, or makes a new database that key's.
func (d *data) unlockSecrets(ctx context.Context, cfg config.Storage) error {
	return d.store.Write(installing, func(tx *store.Tx) error {
		installed, err := tx.Read.Installation(ctx)
		if err != nil {
			return err
		}
		key, err := encryptionKey(cfg, installed == nil)
		if err != nil {
			return err
		}
		if d.box, err = seal.New(key); err != nil {
			return err
		}
		if installed == nil {
			fresh := store.Installation{ID: rand.Text()}
			fresh.KeyCheck, err = seal.Value(d.box, fresh.ID)
			tx.Install(fresh)
			return err
		}
		if _, err := seal.Open[string](d.box, installed.KeyCheck); err != nil {
			return errors.New("--encryption-key: this is not the key that the database's secrets are encrypted with")
		}
		return nil
	})
}

func encryptionKey(cfg config.Storage, mayMake bool) (string, error) {
	if cfg.EncryptionKey != "" {
		return cfg.EncryptionKey, nil
	}
	path := filepath.Join(cfg.Data, encryptionKeyFile)
	if _, err := os.Stat(path); !mayMake && errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the database's secrets are encrypted, and %s is missing; restore it, or give --encryption-key", path)
	}
	return keyFromFile(path, rand.Text()+rand.Text())
}

// claimBlobs refuses a file store that is not this database's, since the sweep of
// orphans would empty it, and files put there would be lost to the other nodes.
func (d *data) claimBlobs(ctx context.Context) error {
	mark, err := d.blobs.Mark(ctx)
	if err != nil {
		return fmt.Errorf("--blobs: %w", err)
	}
	if i, err := d.store.Installation(ctx); err != nil || mark != "" && mark == i.Files {
		return err
	}
	return d.store.Write(installing, func(tx *store.Tx) error {
		i, err := tx.Read.Installation(ctx)
		if err != nil {
			return err
		}
		mark, err := d.blobs.Mark(ctx)
		hasFiles, readErr := tx.Read.HasBlobs(ctx)
		switch err = cmp.Or(err, readErr); {
		case err != nil || mark != "" && mark == i.Files:
			return err
		case mark != "" && !strings.HasPrefix(mark, i.ID):
			return fmt.Errorf("--blobs: %s holds the files of another database; name this database's, or an empty place", d.blobs)
		case hasFiles:
			return fmt.Errorf("--blobs: the database's job files are not in %s; name their place, or move all of it there", d.blobs)
		case i.Files != "" && !tx.Alone():
			return fmt.Errorf("--blobs: the other nodes do not keep their files in %s; give all nodes the same s3:// URL or shared folder", d.blobs)
		}
		i.Files = i.ID + " " + rand.Text()
		tx.Install(*i)
		return d.blobs.SetMark(ctx, i.Files)
	})
}

// findAdminKey returns the key that is given, or else the one in the data folder.
func (s *Server) findAdminKey() (string, error) {
	if s.cfg.AdminKey != "" {
		return s.cfg.AdminKey, nil
	}
	fresh := account.NewKey(wire.RoleAdmin)
	if s.store.Shared() {
		fresh = account.KeyFrom(wire.RoleAdmin, s.cfg.EncryptionKey) // so that all nodes make the same
	}
	path := filepath.Join(s.cfg.Data, adminKeyFile)
	s.log.Info("the admin key is in a file", "path", path)
	return keyFromFile(path, fresh)
}

// keyFromFile reads a key, after writing fresh there if there is none.
func keyFromFile(path, fresh string) (string, error) {
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, blob.ReplaceFile(path, fresh+"\n")
	}
	key := strings.TrimSpace(string(text))
	if err == nil && len(key) < 24 {
		err = fmt.Errorf("%s holds no key of 24 characters or more", path)
	}
	return key, err
}
