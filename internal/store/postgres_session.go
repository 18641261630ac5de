package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// postgresSession sends what is queued as one pipeline, so a batch takes two exchanges: one to lock and load, one to write and commit.
type postgresSession struct {
	db      *postgres
	conn    *pgxpool.Conn // nil between batches
	pending pgx.Batch
	member  *member
	planned time.Time

	// applied is each writer's seq as of appliedAt, up to which its changes have been taken in.
	applied   []int64
	appliedAt time.Time
	// broken says that a connection failed, and may have left a transaction behind or committed it unseen.
	broken bool
}

var (
	// errAway is the failure of a batch that none of its writes caused, and that may have been committed.
	errAway     = errors.New("the database is away")
	errExpelled = fmt.Errorf("%w: the other nodes gave this one up, and it is joining them again", errAway)
)

func (c *postgresSession) begin(locks []lock, o *writerState) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.db.patience())
	defer cancel()
	if c.conn, err = c.db.writes.Acquire(ctx); err != nil {
		return fmt.Errorf("%w: %w", errAway, err)
	}
	if member := c.db.member.Load(); c.member == nil || member.epoch != c.member.epoch {
		c.member, c.applied, c.appliedAt = member, nil, time.Time{}
	}
	c.add(request{query: "BEGIN ISOLATION LEVEL READ COMMITTED"})
	if time.Since(c.planned) > plansKept {
		c.planned = time.Now()
		c.add(request{query: "DISCARD PLANS"})
	}
	if c.broken {
		c.add(request{query: terminate + "IN (SELECT slot FROM nodes WHERE epoch = ?)", args: []any{c.member.epoch}})
	}
	settings := batchSettings
	if c.db.pooled {
		settings = pooledBatchSettings
	}
	c.add(request{query: settings, args: []any{fmt.Sprint(max(c.db.store.options.NodeLease/3, 3*time.Second).Milliseconds())}})
	c.add(request{query: "SELECT count(pg_advisory_xact_lock(" + lockSpace + ", id)) FROM unnest(?::int[]) id", args: []any{append([]lock{lock(c.member.slot)}, locks...)}})
	c.look(o)
	return nil
}

// A node that stops in the middle of a batch soon loses its locks, and no setting makes a commit skip the disk.
const batchSettings = `SELECT set_config('idle_in_transaction_session_timeout', ?, true),
	CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END`

var pooledBatchSettings = batchSettings + ", " + byIndex("true")

// look reads the other writers' seqs and changes. It is a statement of its own, so that it sees what was committed while the locks were awaited.
func (c *postgresSession) look(o *writerState) {
	lost, unapplied := c.broken || time.Since(c.appliedAt) > changesKept/2, int64(0)
	if lost {
		c.applied, unapplied = nil, math.MaxInt64
	}
	query, args := forPostgres(request{
		query: `SELECT w.slot, w.seq, coalesce((SELECT epoch FROM nodes WHERE slot = w.slot), 0), (extract(epoch FROM clock_timestamp()) * 1e6)::bigint * 1000,
			CASE WHEN w.slot <> ?1 THEN ARRAY(SELECT body FROM news WHERE slot = w.slot AND seq > coalesce((?2::bigint[])[w.slot + 1], ?3)) END
			FROM writers w ORDER BY w.slot`,
		args: []any{c.member.slot, list(c.applied), unapplied},
	})
	c.pending.Queue(query, args...).Query(func(rows pgx.Rows) error {
		*o = writerState{slot: c.member.slot, slots: maxNodes, alone: true}
		var slot, seq, epoch int64
		var applied []int64
		var some, entries [][]byte
		_, err := pgx.ForEachRow(rows, []any{&slot, &seq, &epoch, &o.now, &some}, func() error {
			applied = append(applied, seq)
			entries = append(entries, some...)
			o.seq = max(o.seq, seq)
			if slot == o.slot {
				o.epoch = epoch
			} else if epoch != 0 {
				o.alone = false
			}
			return nil
		})
		// To expel a node takes its writer's lock, so a batch that passes here is safe to its end.
		if err != nil || o.epoch != c.member.epoch {
			return cmp.Or(err, errExpelled)
		}
		c.applied, c.appliedAt, c.broken = applied, time.Now(), false
		if lost || c.db.store.applyChanges(entries) != nil {
			c.db.store.resync()
		}
		return nil
	})
}

func (c *postgresSession) tryLock(locks []lock, o *writerState) (ok bool, err error) {
	c.add(request{
		query: "SELECT bool_and(pg_try_advisory_xact_lock(" + lockSpace + ", id)) FROM unnest(?::int[]) id", args: []any{locks},
		read: func(rows rows) error {
			if !rows.Next() {
				return nil
			}
			return rows.Scan(&ok)
		},
	})
	c.look(o)
	err = c.sync()
	return ok, err
}

func (c *postgresSession) add(r request) {
	query, args := forPostgres(r)
	if queued := c.pending.Queue(query, args...); r.read != nil {
		queued.Query(func(rows pgx.Rows) error { return readAll(rows, r) })
	}
}

func (c *postgresSession) queue(r request) error {
	c.add(r)
	return nil
}

func (c *postgresSession) sync() error {
	if c.pending.Len() == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), c.db.patience())
	defer cancel()
	batch := c.pending
	c.pending = pgx.Batch{}
	err := c.conn.SendBatch(ctx, &batch).Close()
	if err != nil && c.conn.Conn().IsClosed() {
		c.broken = true
		return fmt.Errorf("%w: %w", errAway, err)
	}
	// A success is recorded without its account's lock, so two nodes can still meet on rows.
	const deadlockDetected = "40P01"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == deadlockDetected {
		return errContended
	}
	return err
}

func (c *postgresSession) commit(announce bool) error {
	c.pending.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
		if tag.String() != "COMMIT" {
			return errors.New("the batch was rolled back")
		}
		return nil
	})
	if err := c.sync(); err != nil {
		return err
	}
	c.release()
	if announce {
		nudge(c.db.unannounced)
	}
	return nil
}

func (c *postgresSession) rollback() {
	if c.pending = (pgx.Batch{}); c.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), c.db.patience())
		defer cancel()
		// If this fails, the pool closes the connection, which does as well.
		_, _ = c.conn.Exec(ctx, "ROLLBACK")
		c.release()
	}
}

func (c *postgresSession) release() {
	c.conn.Release()
	c.conn = nil
}

func (*postgresSession) close() error { return nil }
