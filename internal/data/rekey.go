package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/store/archive"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// Rekeyed counts the values that a change of key met. Both are 0 if the database had the new key already.
type Rekeyed struct {
	Changed int64
	// Damaged values did not open with the old key, and are left as they were.
	Damaged int64
}

// Rekey encrypts the secrets of a stopped installation with a new key. An empty oldKey means the data folder's
// file. An empty newKey means a generated one, which replaces that file; a given one is stored nowhere.
func Rekey(ctx context.Context, places config.Places, oldKey, newKey string) (Rekeyed, error) {
	// A key that was generated where the server does not read it, as in a container, could be lost with all secrets.
	if newKey == "" && (oldKey != "" || places.Database != "") {
		return Rekeyed{}, errors.New("the server is given its key, so give the new one too, as RINGBACK_NEW_ENCRYPTION_KEY; make one with: openssl rand -hex 32")
	}
	db, err := openArchive(ctx, places)
	if err != nil {
		return Rekeyed{}, err
	}
	defer db.Close()
	if db.Outdated() {
		return Rekeyed{}, errOutdated
	}
	if places.Database != "" {
		return reseal(ctx, db, oldKey, newKey)
	}
	lock, err := lockFolder(places.Data)
	if err != nil {
		return Rekeyed{}, err
	}
	defer lock.Close()
	if err := mendRekey(ctx, places.Data); err != nil {
		return Rekeyed{}, err
	}
	done, err := rekeyFolder(ctx, db, places.Data, oldKey, newKey)
	return done, errors.Join(err, mendRekey(ctx, places.Data))
}

// rekeyFolder goes as far as the commit. What comes after is [mendRekey], with or without a crash in between.
func rekeyFolder(ctx context.Context, db *archive.Archive, dir, oldKey, newKey string) (Rekeyed, error) {
	if err := blob.ReplaceFile(filepath.Join(dir, rekeyingFile), ""); err != nil {
		return Rekeyed{}, err
	}
	stored, storedErr := storedEncryptionKey(dir, false)
	if oldKey == "" && storedErr != nil {
		// An earlier run may have finished, and removed the file.
		done, err := hasKey(ctx, db, newKey)
		if err != nil || done {
			return Rekeyed{}, err
		}
		return Rekeyed{}, storedErr
	}
	oldKey = cmp.Or(oldKey, stored)
	if newKey == "" {
		newKey = newEncryptionKey()
		if err := blob.ReplaceFile(filepath.Join(dir, newKeyFile), newKey+"\n"); err != nil {
			return Rekeyed{}, err
		}
		return reseal(ctx, db, oldKey, newKey)
	}
	count, err := reseal(ctx, db, oldKey, newKey)
	if err != nil || stored != oldKey {
		return count, err
	}
	// A backup would otherwise take the file for the key that opens it.
	return count, blob.Remove(filepath.Join(dir, encryptionKeyFile))
}

func reseal(ctx context.Context, db *archive.Archive, oldKey, newKey string) (count Rekeyed, err error) {
	if newKey == oldKey {
		return count, errors.New("the new key is the same as the old one; make one with: openssl rand -hex 32")
	}
	done, err := hasKey(ctx, db, newKey)
	if err != nil || done {
		return count, err
	}
	from, err := seal.New(oldKey)
	if err != nil {
		return count, err
	}
	to, err := seal.New(newKey)
	if err != nil {
		return count, err
	}
	err = db.Reseal(ctx, func(column string, sealed []byte) ([]byte, error) {
		resealed, err := seal.Reseal(from, to, sealed)
		switch {
		case err == nil:
			count.Changed++
			return resealed, nil
		case column == "installation.key_check":
			return nil, errWrongKey
		case len(sealed) > 0:
			count.Damaged++
		}
		return sealed, nil
	})
	return count, err
}

// hasKey reports whether a database's secrets are encrypted with a key.
func hasKey(ctx context.Context, db *archive.Archive, key string) (bool, error) {
	installed, err := db.Installation(ctx)
	if err != nil {
		return false, err
	}
	box, err := seal.New(key)
	if err != nil {
		return false, err
	}
	_, err = seal.Open[string](box, installed.KeyCheck)
	return err == nil, nil
}

// mendRekey finishes a change of key in a locked data folder if it was committed, and otherwise forgets it.
func mendRekey(ctx context.Context, dir string) error {
	marker := existing(dir, rekeyingFile)
	if marker == "" {
		return nil
	}
	db, err := openArchive(ctx, config.Places{Data: dir})
	if err != nil {
		return err
	}
	defer db.Close()
	if err := settleNewKey(ctx, db, dir); err != nil {
		return err
	}
	if err := db.Scrub(ctx); err != nil {
		return fmt.Errorf("--data: what an earlier encryption key opens could not be cleared from %s, which needs room for two more copies of it: %w", databaseFile, err)
	}
	return blob.Remove(marker)
}

// settleNewKey makes a generated key the folder's if the database has it, and otherwise removes it.
func settleNewKey(ctx context.Context, db *archive.Archive, dir string) error {
	path := existing(dir, newKeyFile)
	if path == "" {
		return nil
	}
	key, err := readKey(path)
	if err != nil {
		return err
	}
	committed, err := hasKey(ctx, db, key)
	if err != nil {
		return err
	}
	if committed {
		return blob.Rename(path, filepath.Join(dir, encryptionKeyFile))
	}
	return blob.Remove(path)
}
