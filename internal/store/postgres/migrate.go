package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/ringback-dev/ringback/internal/store/migrations"
	"github.com/ringback-dev/ringback/internal/support/wait"
)

// migrationPoll is how often a node looks whether it may migrate yet.
const migrationPoll = 100 * time.Millisecond

// AnyLiveNode asks whether a node's lease has time left.
const AnyLiveNode = "SELECT EXISTS (SELECT FROM ringback.nodes WHERE expires >= clock_timestamp())"

var (
	errMigrating = errors.New("another node is migrating the database")
	errOldNodes  = errors.New("nodes of an earlier release are running on it, and this release must change its format; stop them all, and then start this one")
)

// migrate brings the database to the latest format. It keeps no connection while it waits,
// since behind a small pooler the waiting nodes would leave none for the one that migrates.
func (p *Pools) migrate(ctx context.Context, oldNodesEnd time.Duration) error {
	deadline := time.Now().Add(oldNodesEnd)
	for {
		// A node that was killed just now has a live lease until the deadline, so the last look comes after it.
		lastLook := time.Now().After(deadline)
		err := pgx.BeginTxFunc(ctx, p.Writes, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error { return p.tryMigrate(ctx, tx) })
		again := errors.Is(err, errMigrating) || errors.Is(err, errOldNodes) && !lastLook
		if !again {
			return err
		}
		if err := wait.For(ctx, migrationPoll); err != nil {
			return err
		}
	}
}

// tryMigrate holds a transaction's lock meanwhile, since goose's own is a session's, which a pooler does not keep.
func (p *Pools) tryMigrate(ctx context.Context, tx pgx.Tx) error {
	var locked bool
	err := tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock("+lockSpace+", -1)").Scan(&locked)
	if err != nil {
		return err
	}
	if !locked {
		return errMigrating
	}
	stored, err := storedFormat(ctx, tx)
	if err != nil {
		return err
	}
	if stored >= migrations.Latest() {
		return migrations.Check(stored)
	}
	if stored > 0 {
		// The table is read in a transaction of its own, since a lock on it in tx would block the migration.
		var live bool
		err := p.Readers.QueryRow(ctx, AnyLiveNode).Scan(&live)
		if err != nil {
			return err
		}
		if live {
			return errOldNodes
		}
	}
	// IF NOT EXISTS would need the right to create one even where the operator has.
	_, err = p.Readers.Exec(ctx, "DO $$ BEGIN IF to_regnamespace('ringback') IS NULL THEN CREATE SCHEMA ringback; END IF; END $$")
	if err != nil {
		return err
	}
	plain := stdlib.OpenDBFromPool(p.Readers)
	defer plain.Close()
	return migrations.Postgres(ctx, plain)
}

// storedFormat returns 0 for a database that no node has run on.
func storedFormat(ctx context.Context, tx pgx.Tx) (format int64, err error) {
	var exists bool
	err = tx.QueryRow(ctx, "SELECT to_regclass('"+migrations.VersionTable+"') IS NOT NULL").Scan(&exists)
	if err != nil || !exists {
		return 0, err
	}
	err = tx.QueryRow(ctx, "SELECT coalesce(max(version_id), 0) FROM "+migrations.VersionTable).Scan(&format)
	return format, err
}
