package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
)

// member is a node's row, and what its last heartbeat saw.
type member struct {
	slot, epoch int64
	nodes       []int64
	until       time.Time
}

func (db *postgres) membership() Membership {
	s := db.member.Load()
	return Membership{Epoch: s.epoch, Nodes: s.nodes, Until: s.until}
}

const (
	beatsPerLease = 10
	// changesKept is how long an entry of the change log waits to be read.
	changesKept = time.Minute

	// terminate ends the transactions of some slots' writers. One that stopped halfway through sending is past every timeout.
	terminate = `SELECT count(pg_terminate_backend(pid)) FROM pg_locks WHERE locktype = 'advisory' AND pid <> pg_backend_pid()
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) AND classid = ` + lockSpace + ` AND objid::bigint `
	lapsed = "expires < clock_timestamp()"
)

func (db *postgres) keepBeating(ctx context.Context) {
	ticker := time.NewTicker(db.store.options.NodeLease / beatsPerLease)
	defer ticker.Stop()
	// After an outage every lease has run out, so each node leaves the others time to renew theirs.
	const settled = 3
	for steady, last := settled, time.Now(); ; steady, last = steady+1, time.Now() {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		if time.Since(last) > db.store.options.NodeLease/2 {
			steady = 1
		}
		if err := db.beat(ctx, steady >= settled); err != nil && ctx.Err() == nil {
			if steady > 0 {
				db.store.options.Log.Error("the node's lease could not be renewed; it keeps trying", "error", err)
			}
			steady = -1
		} else if steady == 0 {
			db.store.options.Log.Info("the database is back")
		}
	}
}

// beat renews the node's lease, or joins if it has none, and if asked to expels the nodes whose leases have run out.
// Each pipeline is small enough for one write, so a node that freezes leaves no transaction open here.
func (db *postgres) beat(ctx context.Context, expel bool) error {
	lease := db.store.options.NodeLease
	ctx, cancel := context.WithTimeout(ctx, max(lease/3, 5*time.Second))
	defer cancel()
	now := member{until: time.Now().Add(lease)}
	if before := db.member.Load(); before != nil {
		now.slot, now.epoch = before.slot, before.epoch
	}
	var b pgx.Batch
	b.Queue(translate("UPDATE nodes SET expires = clock_timestamp() + ?, idle = ? WHERE epoch = ?"), lease, db.store.idle.own(), now.epoch)
	anyLapsed := false
	var idle []map[string]int64
	b.Queue(translate(`SELECT coalesce(array_agg(epoch ORDER BY epoch), '{}'), coalesce(bool_or(`+lapsed+`), false),
		jsonb_agg(idle) FILTER (WHERE epoch <> ?) FROM nodes`), now.epoch).
		QueryRow(func(row pgx.Row) error { return row.Scan(&now.nodes, &anyLapsed, &idle) })
	if err := db.beats.SendBatch(ctx, &b).Close(); err != nil {
		return err
	}
	if db.store.idle.setElsewhere(idle); expel {
		if err := db.tidy(ctx, anyLapsed); err != nil {
			return err
		}
	}
	if !slices.Contains(now.nodes, now.epoch) {
		if now.epoch != 0 {
			db.store.options.Log.Warn("the other nodes gave this one up; it joins them again")
		}
		if err := db.join(ctx, &now); err != nil {
			return err
		}
	}
	db.member.Store(&now)
	db.store.Signal(NodesChanged)
	return nil
}

// tidy removes old entries of the change log, and the nodes whose leases have run out. That frees their partitions.
func (db *postgres) tidy(ctx context.Context, anyLapsed bool) error {
	if anyLapsed {
		if _, err := db.beats.Exec(ctx, translate(terminate+"IN (SELECT slot FROM nodes WHERE "+lapsed+")")); err != nil {
			return err
		}
		// A writer that has not let go of its lock yet is got at the next beat.
		_, err := db.beats.Exec(ctx, translate("DELETE FROM nodes WHERE CASE WHEN "+lapsed+" THEN pg_try_advisory_xact_lock("+lockSpace+", slot::int) END"))
		if err != nil {
			return err
		}
	}
	_, err := db.beats.Exec(ctx, translate(`DELETE FROM news WHERE (slot, seq) IN
		(SELECT slot, seq FROM news WHERE at < now() - ?::interval FOR UPDATE SKIP LOCKED)`), changesKept)
	return err
}

func (db *postgres) join(ctx context.Context, s *member) error {
	var b pgx.Batch
	b.Queue("SELECT pg_advisory_xact_lock(" + lockSpace + ", -2)")
	b.Queue(translate(`INSERT INTO nodes (slot, expires, format) SELECT free, clock_timestamp() + ?, ? FROM generate_series(0, ?) free
		WHERE free NOT IN (SELECT slot FROM nodes) ORDER BY free LIMIT 1 RETURNING slot, epoch`), db.store.options.NodeLease, latestFormat(), maxNodes-1).
		QueryRow(func(row pgx.Row) error { return row.Scan(&s.slot, &s.epoch) })
	b.Queue(translate("INSERT INTO writers SELECT slot, 0 FROM nodes WHERE slot NOT IN (SELECT slot FROM writers)"))
	err := db.beats.SendBatch(ctx, &b).Close()
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("the database has %d nodes already, which is the most", maxNodes)
	}
	s.nodes = append(s.nodes, s.epoch)
	return err
}

// leave frees the node's partitions at once. If it fails, they are free when the lease runs out.
func (db *postgres) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if _, err := db.beats.Exec(ctx, translate("DELETE FROM nodes WHERE epoch = ?"), db.member.Load().epoch); err != nil {
		db.store.options.Log.Warn("the node could not sign off; the others go on when its lease runs out", "error", err)
	}
}
