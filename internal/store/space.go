package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/store/sqlite"
)

// Reusable returns the bytes that SQLite has free inside its file, which never shrinks. It is 0 on PostgreSQL.
func (r Reader) Reusable(ctx context.Context) (int64, error) {
	if r.postgres {
		return 0, nil
	}
	pages, err := value[int64](ctx, r, "PRAGMA ringback.freelist_count")
	if pages == 0 {
		return 0, err
	}
	size, err := value[int64](ctx, r, "PRAGMA ringback.page_size")
	return pages * size, err
}

// EmptyLog folds SQLite's write-ahead log into its file, which removes the last copies of deleted rows.
// It reports false if a reader, such as a backup, still needs the log. PostgreSQL's log is not Ringback's to empty.
func (s *Store) EmptyLog() (emptied bool, err error) {
	db, ok := s.db.(*sqlite.DB)
	if !ok {
		return true, nil
	}
	var checkpointErr error
	err = s.Write(Scope{}, func(tx *Tx) error {
		tx.OnCommit(func() { emptied, checkpointErr = db.Checkpoint() })
		return nil
	})
	if err != nil {
		return false, err
	}
	return emptied, checkpointErr
}
