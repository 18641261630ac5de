package store

import (
	"context"
	"errors"
)

// Reusable returns the bytes that SQLite has free inside its file, which never shrinks. It is 0 on PostgreSQL.
func (r Reader) Reusable(ctx context.Context) (int64, error) {
	if r.shared {
		return 0, nil
	}
	return value[int64](ctx, r, "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")
}

// EmptyLog folds SQLite's write-ahead log into its file, which removes the last copies of deleted rows.
// It reports false if a reader, such as a backup, still needs the log. PostgreSQL's log is not Ringback's to empty.
func (s *Store) EmptyLog() (emptied bool, err error) {
	session, ok := s.writer.tx.conn.session.(*sqliteSession)
	if !ok {
		return true, nil
	}
	var checkpointErr error
	err = s.Write(Scope{}, func(tx *Tx) error {
		tx.OnCommit(func() { emptied, checkpointErr = session.checkpoint() })
		return nil
	})
	if err != nil {
		return false, err
	}
	return emptied, checkpointErr
}

// checkpoint runs between two batches. All writes wait for it, so it has little patience with readers.
func (c *sqliteSession) checkpoint() (emptied bool, err error) {
	ctx := context.Background()
	_, err = c.conn.ExecContext(ctx, "PRAGMA busy_timeout(10)")
	if err != nil {
		return false, explainSQLite(err)
	}
	var busy, frames, copied int
	err = c.conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, &frames, &copied)
	_, restoreErr := c.conn.ExecContext(ctx, "PRAGMA "+busyTimeout)
	return err == nil && busy == 0, explainSQLite(errors.Join(err, restoreErr))
}
