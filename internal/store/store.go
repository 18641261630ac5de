// Package store owns the rows and their queries, and the transaction in which a service decides on them.
// It has no rules of the product; a service makes each decision, inside [Store.Write].
package store

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/store/postgres"
	"github.com/ringback-dev/ringback/internal/store/sqlite"
	"github.com/ringback-dev/ringback/internal/store/writer"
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

// Store is an open database. Its [Reader] sees what has been committed, and its view has the other nodes.
type Store struct {
	Reader
	*cluster.View
	options Options
	db      driver.Database
	readers *fair.Pool
	ready   readyCache
	writer  *writer.Writer[decision]
}

// OpenSQLite opens the file at path, making and migrating it as needed.
// The caller sees to it that no other process writes the file.
func OpenSQLite(ctx context.Context, path string, o Options) (*Store, error) {
	db, err := sqlite.Open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	view := cluster.NewView()
	view.SetMembership(cluster.Membership{Epoch: sqlite.Epoch, Nodes: []int64{sqlite.Epoch}})
	return start(db, dialect{}, view, o), nil
}

// OpenPostgres connects to the database at a postgres:// URL, migrates it as needed, and joins its nodes.
func OpenPostgres(ctx context.Context, url string, o Options) (*Store, error) {
	view := cluster.NewView()
	db, err := postgres.Open(ctx, url, postgres.Options{View: view, NodeLease: o.NodeLease, Log: o.Log})
	if err != nil {
		return nil, err
	}
	s := start(db, dialect{postgres: true}, view, o)
	db.Follow(func() {
		_ = s.Write(Scope{}, func(*Tx) error { return nil }) // the heartbeat reports an outage
	})
	return s, nil
}

// customerReaders is how many read connections customers' requests share. The rest are always there for lanes and the operator.
const customerReaders = driver.ReadConnections - 2

func start(db driver.Database, d dialect, view *cluster.View, o Options) *Store {
	s := &Store{View: view, options: o, db: db, readers: fair.NewPool(customerReaders)}
	s.ready.byQueue = map[string]*ReadyLines{}
	s.Reader = Reader{dialect: d, run: s.read}
	s.writer = writer.Start(batch{newTx(s)}, o.Committed)
	return s
}

// read has a customer's query wait for its account's turn.
func (s *Store) read(ctx context.Context, r driver.Request) error {
	account := fair.Owner(ctx)
	if account == "" {
		return s.db.Read(ctx, r)
	}
	if err := s.readers.Take(ctx, account, 1); err != nil {
		return err
	}
	defer s.readers.Give(account, 1)
	return s.db.Read(ctx, r)
}

// Close commits the writes that are waiting and closes the database.
func (s *Store) Close() error {
	s.writer.Close()
	return s.db.Close()
}

// Shared reports whether other processes may write the database too.
func (s *Store) Shared() bool { return s.postgres }

// Clock is this node's clock.
func (s *Store) Clock() clockwork.Clock { return s.options.Clock }

// Now returns the time on that clock.
func (s *Store) Now() Instant { return Instant(s.options.Clock.Now().UnixNano()) }
