// Package postgres owns the database that any number of nodes share: its connections,
// the writer's pipeline, and the rows by which nodes know of each other. All of it is in the schema ringback.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// lockSpace sets Ringback's advisory locks apart from the application's.
const lockSpace = "1919250283"

// Options are what a node takes besides its database's URL.
type Options struct {
	// View is told of the other nodes and their changes.
	View      *cluster.View
	NodeLease time.Duration
	Log       *slog.Logger
}

// DB is one node's use of the database.
type DB struct {
	*Pools
	options Options
	session *session

	member atomic.Pointer[member]
	// unannounced has a value while the other nodes have not been told of an entry of the change log.
	unannounced chan struct{}
	running     context.Context
	stop        context.CancelFunc
	background  sync.WaitGroup
}

// Open connects to the database at a postgres:// URL, migrates it as needed, and joins its nodes.
func Open(ctx context.Context, url string, o Options) (*DB, error) {
	pools, err := Connect(ctx, url, o.NodeLease)
	if err != nil {
		return nil, err
	}
	db := &DB{Pools: pools, options: o, unannounced: make(chan struct{}, 1)}
	db.session = &session{db: db}
	if err := db.beat(ctx, true); err != nil {
		pools.Close()
		return nil, err
	}
	db.running, db.stop = context.WithCancel(context.WithoutCancel(ctx))
	db.background.Go(func() { cluster.KeepLease(db.running, o.NodeLease, o.Log, db.beat) })
	db.background.Go(db.announceChanges)
	return db, nil
}

// Session returns the connection that writes.
func (db *DB) Session() driver.Session { return db.session }

// patience is how long an exchange may take: more than it takes to get rid of a node that holds a lock.
func (db *DB) patience() time.Duration { return db.options.NodeLease + 10*time.Second }

// HotSettings come before a [driver.Request] that is hot, in its transaction.
const HotSettings = "SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_sort', 'off', true)"

// Read takes one round trip.
func (db *DB) Read(ctx context.Context, r driver.Request) error {
	patient, cancel := context.WithTimeout(ctx, db.patience())
	defer cancel()
	var b pgx.Batch
	if r.Hot {
		b.Queue(HotSettings)
	}
	queue(&b, r)
	err := db.Readers.SendBatch(patient, &b).Close()
	if err != nil && !refused(err) && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", problem.ErrUnavailable, err)
	}
	return err
}

// refused reports whether the database is there, and has turned down a statement.
func refused(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.SeverityUnlocalized == "ERROR" && e.Code != readOnlyTransaction
}

// Close leaves the other nodes, and disconnects.
func (db *DB) Close() error {
	db.stop()
	db.background.Wait()
	db.leave()
	db.Pools.Close()
	return nil
}
