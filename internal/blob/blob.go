// Package blob owns the job files that are too large for the database, in a folder or in S3.
package blob

import (
	"context"
	"io"
	"net/url"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/ringback-dev/ringback/internal/config"
)

// Store holds files, each written once under a key that Ringback made.
type Store interface {
	// Put stores what r holds, and writes it to also. When it returns nil the file survives a power loss;
	// otherwise nothing is left, and an error of r is returned as it is.
	Put(key string, r io.Reader, also io.Writer) error
	// Get opens a file. Its error for one that is not there is [io/fs.ErrNotExist].
	Get(ctx context.Context, key string) (io.ReadSeekCloser, error)
	// Delete removes a file if it is there.
	Delete(key string) error
	// Walk calls visit with the keys of the files begun before a time, some at a call.
	// What Ringback did not name is passed over.
	Walk(ctx context.Context, before time.Time, visit func(keys []string) error) error
	// Note returns the text of a note, or "" if the store has none.
	Note(ctx context.Context, name Note) (string, error)
	// SetNote replaces a note. A crash leaves the old text or the new.
	SetNote(ctx context.Context, name Note, text string) error
	// Place tells the store from a copy of it, and is the same however its address is spelled.
	// Two stores may have the same place by chance; [Same] is certain.
	Place() (string, error)
	// String says where the files are, without credentials.
	String() string
}

// Note names a short text that a store keeps beside the job files.
type Note string

const (
	// Mark says which database owns the store.
	Mark Note = "installation"
	// Stamp says how recent a state of that database has used the store.
	Stamp Note = "installation.stamp"
)

// DefaultFolder is the name of the store in the data folder.
const DefaultFolder = "files"

// Open opens the store at the URL in Blobs, or if that is empty in the data folder.
func Open(places config.Places) (Store, error) {
	u, err := url.Parse(places.Blobs)
	switch {
	case err != nil:
		return nil, err
	case u.Scheme == "s3":
		return openBucket(u, places)
	case places.Blobs == "":
		return openFolder(filepath.Join(places.Data, DefaultFolder))
	}
	return openFolder(filepath.FromSlash(u.Host + u.Path))
}

// NewKey returns a key that has never been used. Keys sort by time.
func NewKey() string { return uuid.Must(uuid.NewV7()).String() }

// BegunBefore reports whether name is a key that was made before a time.
func BegunBefore(name string, t time.Time) bool {
	key, err := uuid.Parse(name)
	return err == nil && key.Version() == 7 && time.Unix(key.Time().UnixTime()).Add(time.Millisecond).Before(t)
}

const perVisit = 500
