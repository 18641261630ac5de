package store

import "context"

// Skip is a row of skips: an endpoint whose filter refused an event after its delivery had been made.
type Skip struct {
	Position
	Reason int64
	Detail string
}

var skips = define("skips", 2, table[Position, Skip]{
	columns: func(s *Skip) []column {
		return []column{{"event", &s.Seq}, {"lane", &s.Lane}, {"reason", &s.Reason}, {"detail", &s.Detail}}
	},
})

// SkipDelivery puts a skip in the place of a delivery that has had no attempt. That of a deleted event is dropped.
func (tx *Tx) SkipDelivery(s Skip) {
	const delivery = "FROM ringback.deliveries WHERE event = $1 AND lane = $2 AND number = 0"
	tx.exec("INSERT INTO ringback.skips (event, lane, reason, detail) SELECT event, lane, CAST($3 AS bigint), CAST($4 AS text) "+delivery+
		" ON CONFLICT (event, lane) DO UPDATE SET reason = excluded.reason, detail = excluded.detail", s.Seq, s.Lane, s.Reason, s.Detail)
	tx.exec("DELETE "+delivery, s.Seq, s.Lane)
}

// SkipsOf returns an event's skips.
func (r Reader) SkipsOf(ctx context.Context, event int64) ([]*Skip, error) {
	return skips.all(ctx, r, "WHERE event = $1 ORDER BY lane", event)
}
