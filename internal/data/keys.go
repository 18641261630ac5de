package data

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// AdminKeyPath returns the file in a data folder that holds a generated admin key, or "" if there is none.
func AdminKeyPath(dir string) string { return existing(dir, adminKeyFile) }

// EncryptionKeyPath is [AdminKeyPath] for the encryption key.
func EncryptionKeyPath(dir string) string { return existing(dir, encryptionKeyFile) }

// AdminKey returns the key in a data folder, making it if need be. Nodes that share a database all make the same.
func (d *Data) AdminKey(dir, encryptionKey string) (string, error) {
	fresh := account.NewKey(wire.RoleAdmin)
	if d.Store.Shared() {
		fresh = account.KeyFrom(wire.RoleAdmin, encryptionKey)
	}
	return keyFromFile(filepath.Join(dir, adminKeyFile), fresh)
}

func storedEncryptionKey(dir string, mayMake bool) (string, error) {
	path := filepath.Join(dir, encryptionKeyFile)
	if !mayMake && EncryptionKeyPath(dir) == "" {
		return "", fmt.Errorf("the database's secrets are encrypted, and %s is missing; restore it, or give --encryption-key", path)
	}
	return keyFromFile(path, rand.Text()+rand.Text())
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
