package data

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/blob"
	"github.com/ringback-dev/ringback/internal/support/textfile"
	"github.com/ringback-dev/ringback/wire"
)

// AdminKeyPath returns the file in a data folder that holds a generated admin key, or "" if there is none.
func AdminKeyPath(dir string) string { return existing(dir, adminKeyFile) }

// EncryptionKeyPath is [AdminKeyPath] for the encryption key.
func EncryptionKeyPath(dir string) string { return existing(dir, encryptionKeyFile) }

// derivedAdminKey is the form of an admin key that comes from an encryption key. A random one is shorter.
var derivedAdminKey = regexp.MustCompile(`^rb_admin_[0-9a-f]{40}$`)

// AdminKey returns the key in a data folder, making it if need be. Nodes that share a database all derive the same.
// One that was derived from an earlier encryption key is replaced, since whoever has that key can derive it too.
func (d *Data) AdminKey(dir, encryptionKey string) (string, error) {
	path := filepath.Join(dir, adminKeyFile)
	derived := account.KeyFrom(wire.RoleAdmin, cmp.Or(encryptionKey, d.key))
	fresh := account.NewKey(wire.RoleAdmin)
	if d.Store.Shared() {
		fresh = derived
	}
	key, err := keyFromFile(path, fresh)
	if err == nil && derivedAdminKey.MatchString(key) && key != derived {
		return fresh, blob.ReplaceFile(path, fresh+"\n")
	}
	return key, err
}

func newEncryptionKey() string { return rand.Text() + rand.Text() }

func storedEncryptionKey(dir string, mayMake bool) (string, error) {
	path := filepath.Join(dir, encryptionKeyFile)
	if !mayMake && EncryptionKeyPath(dir) == "" {
		return "", fmt.Errorf("the database's secrets are encrypted, and %s is missing; restore it, or give --encryption-key", path)
	}
	return keyFromFile(path, newEncryptionKey())
}

// keyFromFile reads a key, after writing fresh there if there is none.
func keyFromFile(path, fresh string) (string, error) {
	key, err := readKey(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, blob.ReplaceFile(path, fresh+"\n")
	}
	return key, err
}

func readKey(path string) (string, error) {
	text, err := textfile.Read(path)
	key := strings.TrimSpace(string(text))
	if err == nil && len(key) < 24 {
		err = fmt.Errorf("%s holds no key of 24 characters or more", path)
	}
	return key, err
}
