package store

import (
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// File is a row of files: a job's input or output.
type File struct {
	Key string
	// Inline says that Data is the content. Otherwise the blob store has it under Key.
	Inline bool
	Data   []byte
}

var files = define("files", 1, table[string, File]{
	columns: func(f *File) []column { return []column{{"key", &f.Key}, {"inline", &f.Inline}, {"data", &f.Data}} },
})

// AddFile names a file of so many bytes in the commit, and counts it in an account.
func (tx *Tx) AddFile(account string, f File, size int64) {
	tx.files.add(f)
	tx.weight += len(f.Data)
	tx.AddStored(account, StoredFile(f.Key, size))
}

// forgetFiles deletes the rows of some files, and returns the keys of those that have a blob.
func (tx *Tx) forgetFiles(keys []string) (blobs []string) {
	for _, key := range keys {
		tx.deletedFiles.add(key)
	}
	return slices.DeleteFunc(keys, IsInline)
}

func deleteFiles(c *connection, keys []string) error {
	return c.exec("DELETE FROM ringback.files WHERE "+c.in("key", "$1"), driver.ListOf(keys))
}

// File returns a file's row.
func (r Reader) File(ctx context.Context, key string) (*File, error) { return files.get(ctx, r, key) }

// UnknownFiles returns those of the keys that no row names.
func (r Reader) UnknownFiles(ctx context.Context, keys []string) ([]string, error) {
	known, err := values[string](ctx, r, "SELECT key FROM ringback.files WHERE "+r.in("key", "$1"), driver.ListOf(keys))
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(known, key) }), nil
}

// HasBlobs reports whether any file is in the blob store.
func (r Reader) HasBlobs(ctx context.Context) (bool, error) {
	return value[bool](ctx, r, "SELECT EXISTS (SELECT 1 FROM ringback.files WHERE NOT inline)")
}

// BlobsAfter returns the next keys of the files that are in the blob store.
func (r Reader) BlobsAfter(ctx context.Context, key string, limit int) ([]string, error) {
	return values[string](ctx, r, "SELECT key FROM ringback.files WHERE key > $1 AND NOT inline ORDER BY key LIMIT $2", key, limit)
}

// CountBlobs returns the number of files that are in the blob store.
func (r Reader) CountBlobs(ctx context.Context) (int64, error) {
	return value[int64](ctx, r, "SELECT count(*) FROM ringback.files WHERE NOT inline")
}
