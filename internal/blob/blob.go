// Package blob owns the folder that holds job files too large for the database.
package blob

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"
)

// Store is a folder of files, each written once under a key that Ringback made.
type Store struct{ dir string }

// Open makes the folder if need be.
func Open(dir string) (*Store, error) {
	if err := MakeDir(dir); err != nil {
		return nil, err
	}
	return &Store{dir}, nil
}

// NewKey returns a key that has never been used. Keys sort by time.
func NewKey() string { return uuid.Must(uuid.NewV7()).String() }

// Put stores what r holds, and writes it to also. When it returns nil the file survives a power loss;
// otherwise nothing is left, and an error of r is returned as it is.
func (s *Store) Put(key string, r io.Reader, also io.Writer) error {
	return writeFile(filepath.Join(s.dir, key), func(f *os.File) error { return pour(f, also, r) })
}

// Get opens a file.
func (s *Store) Get(key string) (io.ReadSeekCloser, error) {
	return os.Open(filepath.Join(s.dir, key))
}

// Delete removes a file if it is there.
func (s *Store) Delete(key string) error {
	if err := os.Remove(filepath.Join(s.dir, key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Walk calls visit with the keys of the files begun before a time, some at a call.
// What Ringback did not name is passed over.
func (s *Store) Walk(before time.Time, visit func(keys []string) error) error {
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		names, err := dir.Readdirnames(500)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var keys []string
		for _, name := range names {
			if key, err := uuid.Parse(name); err == nil && key.Version() == 7 && time.Unix(key.Time().UnixTime()).Add(time.Millisecond).Before(before) {
				keys = append(keys, name)
			}
		}
		if err := visit(keys); err != nil {
			return err
		}
	}
}

// Owner returns the installation that the folder belongs to, or "".
func (s *Store) Owner() (string, error) {
	id, err := os.ReadFile(filepath.Join(s.dir, ownerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(id), err
}

// SetOwner gives a folder that has no owner to an installation.
func (s *Store) SetOwner(installation string) error {
	return ReplaceFile(filepath.Join(s.dir, ownerFile), installation)
}

const ownerFile = "installation"

func (s *Store) String() string { return s.dir }
