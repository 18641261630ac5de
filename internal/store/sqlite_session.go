package store

import (
	"context"
	"database/sql"
	"errors"
)

// sqliteSession runs each statement as it is queued, and prepares it once.
// Nothing interrupts one, since that could roll back the whole batch.
type sqliteSession struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	// seq is the highest that the file held when it was opened.
	seq int64
}

func (c *sqliteSession) begin(_ []lock, o *writerState) error {
	*o = writerState{seq: c.seq, slots: 1, epoch: sqliteEpoch, alone: true}
	return c.queue(request{query: "BEGIN IMMEDIATE"})
}

func (*sqliteSession) tryLock([]lock, *writerState) (bool, error) { return true, nil }

func (c *sqliteSession) queue(r request) (err error) {
	stmt, ok := c.prepared[r.query]
	if !ok {
		if stmt, err = c.conn.PrepareContext(context.Background(), r.query); err != nil {
			return err
		}
		c.prepared[r.query] = stmt
	}
	return explainSQLite(runPrepared(context.Background(), stmt, r))
}

func (*sqliteSession) sync() error { return nil }

func (c *sqliteSession) commit(bool) error { return c.queue(request{query: "COMMIT"}) }

func (c *sqliteSession) rollback() {
	_ = c.queue(request{query: "ROLLBACK"}) // SQLite has often rolled back already, and then refuses this
}

func (c *sqliteSession) close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.conn.Close())
}
