// Package store owns persistence: the schema, the row types, the queries and
// the one writer that commits all waiting writes together. It holds no rules
// of the product; a service makes each decision, inside [Store.Write].
package store

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/support/fair"
)

// Options are what a store takes besides its database.
type Options struct {
	Clock clockwork.Clock
	// OwnTime has Clock give a batch its time even on PostgreSQL, whose clock all nodes otherwise share.
	OwnTime bool
	// NodeLease is how long a node may be silent before the others take its place.
	NodeLease time.Duration
	Log       *slog.Logger
	// Strict is for tests. It runs every decision twice, and refuses a read that would miss the write's own changes.
	Strict bool
	// Committed, if set, hears of each batch that wrote something.
	Committed func(writes int, took time.Duration)
}

// Store is an open database. Its [Reader] sees what has been committed.
type Store struct {
	Reader
	options  Options
	db       database
	readers  *fair.Pool
	writer   *writer
	watchers watchers
	idle     idleWorkers
	holding  atomic.Pointer[holding]
	listener atomic.Pointer[func(Notice)]

	waitsEnded chan struct{}
}

func newStore(o Options) *Store {
	return &Store{
		options:    o,
		readers:    fair.NewPool(customerReaders),
		idle:       idleWorkers{here: map[string]int64{}},
		waitsEnded: make(chan struct{}),
	}
}

func (s *Store) start(db database, c session, shared bool) {
	s.db, s.Reader = db, Reader{run: s.read, shared: shared}
	s.writer = startWriter(newTx(s, c))
}

// customerReaders is how many read connections customers' requests share. The rest are always there for lanes and the operator.
const customerReaders = readConnections - 2

// read has a customer's query wait for its account's turn.
func (s *Store) read(ctx context.Context, r request) error {
	account := fair.Owner(ctx)
	if account == "" {
		return s.db.read(ctx, r)
	}
	if err := s.readers.Take(ctx, account, 1); err != nil {
		return err
	}
	defer s.readers.Give(account, 1)
	return s.db.read(ctx, r)
}

// Close commits the writes that are waiting and closes the database.
func (s *Store) Close() error { return errors.Join(s.writer.close(), s.db.close()) }

// Shared reports whether other processes may write the database too.
func (s *Store) Shared() bool { return s.shared }

// Clock is this node's clock.
func (s *Store) Clock() clockwork.Clock { return s.options.Clock }

// Now returns the time on that clock.
func (s *Store) Now() Instant { return Instant(s.options.Clock.Now().UnixNano()) }
