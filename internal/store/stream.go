package store

import "context"

// Stream is the deliveries of one type in one lane.
type Stream struct {
	Lane          LaneID
	Type, Account string
}

var newStreams = inserting("streams", "ON CONFLICT DO NOTHING",
	integer("lane", func(s Stream) int64 { return int64(s.Lane) }),
	text("type", func(s Stream) string { return s.Type }),
	text("account", func(s Stream) string { return s.Account }),
)

func insertStreams(c *connection, all []*Delivery) error {
	var distinct []Stream
	seen := map[Stream]bool{}
	for _, d := range all {
		s := Stream{d.Lane, d.Type, d.Account}
		if !seen[s] {
			seen[s] = true
			distinct = append(distinct, s)
		}
	}
	return newStreams.write(c, distinct)
}

// DeleteEmptyStreams looks at limit streams after one, or with nil from the start, and removes
// those that have no deliveries left. It returns the last of them, or nil if there are no more.
func (tx *Tx) DeleteEmptyStreams(ctx context.Context, after *Stream, limit int) (last *Stream, err error) {
	type counted struct {
		Stream
		used bool
	}
	match := newWhere()
	if after != nil {
		match.add("(lane, type) > (" + match.arg(after.Lane) + ", " + match.arg(after.Type) + ")")
	}
	p, err := scan(ctx, tx.Read, func(c *counted) []any { return []any{&c.Lane, &c.Type, &c.Account, &c.used} }, nil, limit, `SELECT lane, type, account,
		(SELECT event FROM ringback.deliveries d`+tx.indexedBy("deliveries_by_stream")+`WHERE d.lane = s.lane AND d.type = s.type ORDER BY status DESC, event DESC LIMIT 1) IS NOT NULL
		FROM ringback.streams s `+match.String()+" ORDER BY lane, type", match.args...)
	var owners Scope
	for _, s := range p.Rows {
		last = &s.Stream
		if !s.used {
			owners.Accounts = append(owners.Accounts, s.Account)
			tx.exec("DELETE FROM ringback.streams WHERE lane = $1 AND type = $2", s.Lane, s.Type)
		}
	}
	tx.widen(owners)
	if !p.More {
		return nil, err
	}
	return last, err
}

// AddLane gives a lane a stream of no type, so that it counts before its first delivery.
func (tx *Tx) AddLane(lane LaneID, account string) {
	tx.exec("INSERT INTO ringback.streams (lane, type, account) VALUES ($1, '', $2) ON CONFLICT DO NOTHING", lane, account)
}

// HasStreams reports whether a lane has any.
func (r Reader) HasStreams(ctx context.Context, lane LaneID) (bool, error) {
	return value[bool](ctx, r, "SELECT EXISTS (SELECT 1 FROM ringback.streams WHERE lane = $1)", lane)
}

// CountCallbackLanes counts the origins of the callbacks in an account's log.
func (r Reader) CountCallbackLanes(ctx context.Context, account string) (int, error) {
	return value[int](ctx, r, "SELECT count(DISTINCT lane) FROM ringback.streams"+r.indexedBy("streams_by_account")+"WHERE account = $1 AND lane < 0", account)
}
