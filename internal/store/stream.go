package store

import "context"

func insertStreams(c *connection, all []*Delivery) error {
	type stream struct {
		lane      int64
		eventType string
	}
	seen := map[stream]bool{}
	for _, d := range all {
		if s := (stream{d.Lane, d.Type}); !seen[s] {
			seen[s] = true
			if err := c.exec("INSERT INTO streams (lane, type, account) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", d.Lane, d.Type, d.Account); err != nil {
				return err
			}
		}
	}
	return nil
}

// DeleteEmptyStreams looks at limit streams after a cursor, and removes those
// that have no deliveries left. It returns the next cursor, which is 0 at the end.
func (tx *Tx) DeleteEmptyStreams(ctx context.Context, after int64, limit int) (next int64, err error) {
	next, err = value[int64](ctx, tx.Read, "SELECT coalesce(max(id), 0) FROM (SELECT rowid AS id FROM streams WHERE rowid > ? ORDER BY rowid LIMIT ?)", after, limit)
	tx.exec(`DELETE FROM streams WHERE rowid > ? AND rowid <= ?
		AND NOT EXISTS (SELECT 1 FROM deliveries d INDEXED BY deliveries_by_stream WHERE d.lane = streams.lane AND d.type = streams.type)`, after, next)
	return next, err
}
