package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/seal"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// The names in the data folder.
const (
	lockFile          = "lock"
	databaseFile      = "ringback.db"
	filesDir          = "files"
	adminKeyFile      = "admin.key"
	encryptionKeyFile = "encryption.key"
)

// data is what an installation keeps.
type data struct {
	store    *store.Store
	blobs    *blob.Store
	box      *seal.Box
	adminKey string
}

func (s *Server) openData(ctx context.Context, clock clockwork.Clock) (err error) {
	dir := s.cfg.Data
	if err := blob.MakeDir(dir); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("--data: %w", err)
	} else if !locked {
		return fmt.Errorf("--data: another Ringback is using %s; stop it, or name another folder", dir)
	}
	s.closers = append(s.closers, lock.Close)

	s.data = &data{adminKey: s.cfg.AdminKey}
	if s.store, err = store.Open(ctx, filepath.Join(dir, databaseFile), clock); err != nil {
		return err
	}
	s.closers = append(s.closers, s.store.Close)
	installation, err := s.unlockSecrets(ctx)
	if err != nil {
		return err
	}
	if err := s.openBlobs(ctx, installation); err != nil {
		return err
	}
	if s.adminKey == "" {
		path := filepath.Join(dir, adminKeyFile)
		s.adminKey, err = keyFromFile(path, account.NewKey(wire.RoleAdmin))
		s.log.Info("the admin key is in a file", "path", path)
	}
	return err
}

// unlockSecrets proves the encryption key against the database, and returns the installation's id.
func (s *Server) unlockSecrets(ctx context.Context) (id string, err error) {
	installed, err := s.store.Installation(ctx)
	if err != nil {
		return "", err
	}
	key, path := s.cfg.EncryptionKey, filepath.Join(s.cfg.Data, encryptionKeyFile)
	if key == "" {
		if _, err := os.Stat(path); installed != nil && errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("the database's secrets are encrypted, and %s is missing; restore it, or give --encryption-key", path)
		}
		if key, err = keyFromFile(path, rand.Text()+rand.Text()); err != nil {
			return "", err
		}
	}
	if s.box, err = seal.New(key); err != nil {
		return "", err
	}
	if installed != nil {
		if _, err := seal.Open[string](s.box, installed.KeyCheck); err != nil {
			return "", errors.New("--encryption-key: this is not the key that the database's secrets are encrypted with")
		}
		return installed.ID, nil
	}
	id = rand.Text()
	check, err := seal.Value(s.box, id)
	if err != nil {
		return "", err
	}
	return id, s.store.Write(store.Scope{}, func(tx *store.Tx) error {
		tx.Install(store.Installation{ID: id, KeyCheck: check})
		return nil
	})
}

// openBlobs refuses a file store that is not this database's, since the sweep of orphans would empty it.
func (s *Server) openBlobs(ctx context.Context, installation string) (err error) {
	dir := filepath.Join(s.cfg.Data, filesDir)
	if u, err := url.Parse(s.cfg.Blobs); err == nil && s.cfg.Blobs != "" {
		dir = filepath.FromSlash(u.Host + u.Path)
	}
	if s.blobs, err = blob.Open(dir); err != nil {
		return fmt.Errorf("--blobs: %w", err)
	}
	switch owner, err := s.blobs.Owner(); {
	case err != nil || owner == installation:
		return err
	case owner != "":
		return fmt.Errorf("--blobs: %s holds the files of another database; name this database's folder, or an empty one", dir)
	}
	if has, err := s.store.HasBlobs(ctx); err != nil {
		return err
	} else if has {
		return fmt.Errorf("--blobs: the database's job files are not in %s; name their folder, or move all of it there", dir)
	}
	return s.blobs.SetOwner(installation)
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
