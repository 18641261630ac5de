package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/migrations"
)

// member is a node's row.
type member struct{ slot, epoch int64 }

const (
	// changesKept is how long an entry of the change log waits to be read.
	changesKept = time.Minute

	// terminate ends the transactions of some slots' writers. One that stopped halfway through sending is past every timeout.
	terminate = `SELECT count(pg_terminate_backend(pid)) FROM pg_locks WHERE locktype = 'advisory' AND pid <> pg_backend_pid()
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND classid = ` + lockSpace + ` AND objid::bigint `
	lapsed = "expires < clock_timestamp()"
)

// beat renews the node's lease, or joins if it has none, and if asked to expels the nodes whose leases have run out.
// Each pipeline is small enough for one write, so a node that freezes leaves no transaction open here.
func (db *DB) beat(ctx context.Context, expel bool) error {
	lease := db.options.NodeLease
	ctx, cancel := context.WithTimeout(ctx, max(lease/3, 5*time.Second))
	defer cancel()
	until := time.Now().Add(lease)
	var own member
	if before := db.member.Load(); before != nil {
		own = *before
	}
	seen, err := db.renew(ctx, own.epoch)
	if err != nil {
		return err
	}
	db.options.View.SetIdleElsewhere(seen.idle)
	if expel {
		if err := db.tidy(ctx, seen.anyLapsed); err != nil {
			return err
		}
	}
	if !slices.Contains(seen.epochs, own.epoch) {
		if own.epoch != 0 {
			db.options.Log.Warn("the other nodes gave this one up; it joins them again")
		}
		own, err = db.join(ctx)
		if err != nil {
			return err
		}
		seen.epochs = append(seen.epochs, own.epoch)
	}
	db.member.Store(&own)
	db.options.View.SetMembership(cluster.Membership{Epoch: own.epoch, Nodes: seen.epochs, Until: until})
	return nil
}

// nodes is what a heartbeat sees of them all.
type nodes struct {
	epochs    []int64
	anyLapsed bool
	idle      []cluster.IdleWorkers
}

func (db *DB) renew(ctx context.Context, epoch int64) (seen nodes, err error) {
	var b pgx.Batch
	b.Queue("UPDATE ringback.nodes SET expires = clock_timestamp() + $1, idle = $2 WHERE epoch = $3", db.options.NodeLease, db.options.View.IdleHere(), epoch)
	b.Queue(`SELECT coalesce(array_agg(epoch ORDER BY epoch), '{}'), coalesce(bool_or(`+lapsed+`), false),
		jsonb_agg(idle) FILTER (WHERE epoch <> $1) FROM ringback.nodes`, epoch).
		QueryRow(func(row pgx.Row) error { return row.Scan(&seen.epochs, &seen.anyLapsed, &seen.idle) })
	err = db.beats.SendBatch(ctx, &b).Close()
	return seen, err
}

// tidy removes old entries of the change log, and the nodes whose leases have run out. That frees their partitions.
func (db *DB) tidy(ctx context.Context, anyLapsed bool) error {
	if anyLapsed {
		if _, err := db.beats.Exec(ctx, terminate+"IN (SELECT slot FROM ringback.nodes WHERE "+lapsed+")"); err != nil {
			return err
		}
		// A writer that has not let go of its lock yet is got at the next beat.
		_, err := db.beats.Exec(ctx, "DELETE FROM ringback.nodes WHERE CASE WHEN "+lapsed+" THEN pg_try_advisory_xact_lock("+lockSpace+", slot::int) END")
		if err != nil {
			return err
		}
	}
	_, err := db.beats.Exec(ctx, `DELETE FROM ringback.change_log WHERE (slot, seq) IN
		(SELECT slot, seq FROM ringback.change_log WHERE at < now() - $1::interval FOR UPDATE SKIP LOCKED)`, changesKept)
	return err
}

func (db *DB) join(ctx context.Context) (m member, err error) {
	var b pgx.Batch
	b.Queue("SELECT pg_advisory_xact_lock(" + lockSpace + ", -2)")
	b.Queue(`INSERT INTO ringback.nodes (slot, expires, format) SELECT free, clock_timestamp() + $1, $2 FROM generate_series(0, $3) free
		WHERE free NOT IN (SELECT slot FROM ringback.nodes) ORDER BY free LIMIT 1 RETURNING slot, epoch`, db.options.NodeLease, migrations.Latest(), cluster.MaxNodes-1).
		QueryRow(func(row pgx.Row) error { return row.Scan(&m.slot, &m.epoch) })
	b.Queue("INSERT INTO ringback.writers SELECT slot, 0 FROM ringback.nodes WHERE slot NOT IN (SELECT slot FROM ringback.writers)")
	err = db.beats.SendBatch(ctx, &b).Close()
	if errors.Is(err, pgx.ErrNoRows) {
		return m, fmt.Errorf("the database has %d nodes already, which is the most", cluster.MaxNodes)
	}
	return m, err
}

// leave frees the node's partitions at once. If it fails, they are free when the lease runs out.
func (db *DB) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if _, err := db.beats.Exec(ctx, "DELETE FROM ringback.nodes WHERE epoch = $1", db.member.Load().epoch); err != nil {
		db.options.Log.Warn("the node could not sign off; the others go on when its lease runs out", "error", err)
	}
}
