// Package store owns persistence: the schema, the row types, the queries and
// the one writer that commits all waiting writes together. It holds no rules
// of the product; a service makes each decision, inside [Store.Write].
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/jonboulle/clockwork"
)

// Store is an open database. Its [Reader] sees what has been committed.
type Store struct {
	Reader
	clock    clockwork.Clock
	readers  *sql.DB
	prepared sync.Map // query text → *sql.Stmt on readers
	writer   *writer
	watchers watchers

	waitsEnded chan struct{}
}

// Open opens the SQLite file at path, making and migrating it as needed.
// The caller sees to it that no other process has the file open.
func Open(ctx context.Context, path string, clock clockwork.Clock) (*Store, error) {
	writes, readers, err := openSQLite(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	s := &Store{clock: clock, readers: readers, waitsEnded: make(chan struct{})}
	s.Reader = Reader{s.query}
	if s.writer, err = startWriter(ctx, writes, s); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), writes.Close(), readers.Close())
	}
	return s, nil
}

// Close commits the writes that are waiting and closes the database.
func (s *Store) Close() error {
	// The last connection to close folds the log into the file, which a read-only one cannot do.
	return errors.Join(s.readers.Close(), s.writer.close())
}

// Clock is the clock of every time that is stored.
func (s *Store) Clock() clockwork.Clock { return s.clock }

// Now returns the time on that clock.
func (s *Store) Now() Instant { return Instant(s.clock.Now().UnixNano()) }

func (s *Store) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	stmt, ok := s.prepared.Load(query)
	if !ok {
		fresh, err := s.readers.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		if stmt, ok = s.prepared.LoadOrStore(query, fresh); ok {
			defer fresh.Close()
		}
	}
	return stmt.(*sql.Stmt).QueryContext(ctx, args...)
}
