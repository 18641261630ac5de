package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ringback-dev/ringback/internal/store/driver"
	"github.com/ringback-dev/ringback/internal/support/wait"
)

// session sends what is queued as one pipeline, so a batch takes two exchanges: one to lock and load, one to write and commit.
type session struct {
	db      *DB
	conn    *pgxpool.Conn // nil between batches
	pending pgx.Batch
	member  member
	planned time.Time
	key     keyCheck

	// applied is each writer's seq as of appliedAt, up to which its changes have been taken in.
	applied   []int64
	appliedAt time.Time
	// broken says that a connection failed, and may have left a transaction behind or committed it unseen.
	broken bool
}

// A node that stops in the middle of a batch soon loses its locks, and no setting makes a commit skip the disk.
const batchSettings = `SELECT set_config('idle_in_transaction_session_timeout', $1, true),
	CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END`

var pooledBatchSettings = batchSettings + ", " + byIndex("true")

func (s *session) Begin(locks []driver.Lock, w *driver.Writers) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.db.patience())
	defer cancel()
	s.conn, err = s.db.Writes.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("%w: %w", driver.ErrAway, err)
	}
	if present := *s.db.member.Load(); present != s.member {
		s.member = present
		s.applied = nil
		s.appliedAt = time.Time{}
	}
	s.exec("BEGIN ISOLATION LEVEL READ COMMITTED")
	if time.Since(s.planned) > plansKept {
		s.planned = time.Now()
		s.exec("DISCARD PLANS")
	}
	if s.broken {
		s.exec(terminate+"IN (SELECT slot FROM ringback.nodes WHERE epoch = $1)", s.member.epoch)
	}
	settings := batchSettings
	if s.db.pooled {
		settings = pooledBatchSettings
	}
	idleTimeout := max(s.db.options.NodeLease/3, 3*time.Second)
	s.exec(settings, strconv.FormatInt(idleTimeout.Milliseconds(), 10))
	ownFirst := append([]driver.Lock{driver.Lock(s.member.slot)}, locks...)
	s.exec("SELECT count(pg_advisory_xact_lock("+lockSpace+", id)) FROM unnest($1::int[]) id", ownFirst)
	s.readWriters(w)
	s.checkKey()
	return nil
}

func (s *session) TryLock(locks []driver.Lock, w *driver.Writers) (ok bool, err error) {
	s.pending.Queue("SELECT bool_and(pg_try_advisory_xact_lock("+lockSpace+", id)) FROM unnest($1::int[]) id", locks).
		QueryRow(func(row pgx.Row) error { return row.Scan(&ok) })
	s.readWriters(w)
	err = s.Sync()
	return ok, err
}

func (s *session) add(r driver.Request) { queue(&s.pending, r) }

func (s *session) exec(query string, args ...any) { s.add(driver.Request{Query: query, Args: args}) }

func (s *session) Queue(r driver.Request) error {
	s.add(r)
	return nil
}

func (s *session) Sync() error {
	if s.pending.Len() == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.db.patience())
	defer cancel()
	batch := s.pending
	s.pending = pgx.Batch{}
	err := s.conn.SendBatch(ctx, &batch).Close()
	if err != nil && s.conn.Conn().IsClosed() {
		s.broken = true
		return fmt.Errorf("%w: %w", driver.ErrAway, err)
	}
	// A success is recorded without its account's lock, so two nodes can still meet on rows.
	const deadlockDetected = "40P01"
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == deadlockDetected {
		return driver.ErrContended
	}
	return err
}

func (s *session) Commit(announce bool) error {
	s.pending.Queue("COMMIT").Exec(func(tag pgconn.CommandTag) error {
		if tag.String() != "COMMIT" {
			return errors.New("the batch was rolled back")
		}
		return nil
	})
	if err := s.Sync(); err != nil {
		return err
	}
	s.release()
	if announce {
		wait.Wake(s.db.unannounced)
	}
	return nil
}

func (s *session) Rollback() {
	s.pending = pgx.Batch{}
	if s.conn == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.db.patience())
	defer cancel()
	// If this fails, the pool closes the connection, which does as well.
	_, _ = s.conn.Exec(ctx, "ROLLBACK")
	s.release()
}

func (s *session) release() {
	s.conn.Release()
	s.conn = nil
}
