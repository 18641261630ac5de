package sqlite

import (
	"context"
	"database/sql"
	"errors"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// session runs each statement as it is queued, and prepares it once.
// Nothing interrupts one, since that could roll back the whole batch.
type session struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	// seq is the highest that the file had when it was opened.
	seq int64
}

func openSession(ctx context.Context, db *sql.DB) (*session, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, prepared: map[string]*sql.Stmt{}}
	if err := conn.QueryRowContext(ctx, "SELECT seq FROM ringback.writers").Scan(&s.seq); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return s, nil
}

func (s *session) Begin(_ []driver.Lock, w *driver.Writers) error {
	*w = driver.Writers{Seq: s.seq, Slots: 1, Epoch: Epoch, Alone: true}
	return s.Queue(driver.Request{Query: "BEGIN IMMEDIATE"})
}

func (*session) TryLock([]driver.Lock, *driver.Writers) (bool, error) { return true, nil }

func (s *session) Queue(r driver.Request) (err error) {
	stmt, ok := s.prepared[r.Query]
	if !ok {
		stmt, err = s.conn.PrepareContext(context.Background(), r.Query)
		if err != nil {
			return err
		}
		s.prepared[r.Query] = stmt
	}
	return explain(driver.RunPrepared(context.Background(), stmt, r))
}

func (*session) Sync() error { return nil }

func (s *session) Commit(bool) error { return s.Queue(driver.Request{Query: "COMMIT"}) }

func (s *session) Rollback() {
	_ = s.Queue(driver.Request{Query: "ROLLBACK"}) // SQLite has often rolled back already, and then refuses this
}

// checkpoint has little patience with readers, since all writes wait for it.
func (s *session) checkpoint() (emptied bool, err error) {
	ctx := context.Background()
	_, err = s.conn.ExecContext(ctx, "PRAGMA busy_timeout(10)")
	if err != nil {
		return false, explain(err)
	}
	var busy, frames, copied int
	err = s.conn.QueryRowContext(ctx, "PRAGMA ringback.wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &copied)
	_, restoreErr := s.conn.ExecContext(ctx, "PRAGMA "+busyTimeout)
	return err == nil && busy == 0, explain(errors.Join(err, restoreErr))
}

func (s *session) close() (err error) {
	for _, stmt := range s.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, s.conn.Close())
}
