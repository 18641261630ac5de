package store

import "context"

// Replay is a bulk replay or an endpoint's recovery, and how far it has come.
type Replay struct {
	ID
	// Account is empty if it spans all accounts.
	Account       string
	Recovery      bool
	Filter        []byte // JSON
	After         Position
	Count, Queued int64
	Finished      Instant
}

var replays = define("replays", 1, table[int64, Replay]{
	columns: func(r *Replay) []column {
		return []column{
			{"seq", &r.Seq}, {"salt", &r.Salt}, {"account", &r.Account}, {"recovery", &r.Recovery}, {"filter", &r.Filter},
			{"after_event", &r.After.Seq}, {"after_lane", &r.After.Lane}, {"count", &r.Count}, {"queued", &r.Queued}, {"finished", &r.Finished},
		}
	},
})

// PutReplay adds or replaces a replay.
func (tx *Tx) PutReplay(r Replay) { tx.exec(replays.upsert, replays.fields(&r)...) }

// DeleteReplays removes those that finished before a time.
func (tx *Tx) DeleteReplays(before Instant) {
	tx.exec("DELETE FROM ringback.replays WHERE finished > 0 AND finished < $1", before)
}

// Replay returns a replay.
func (r Reader) Replay(ctx context.Context, id ID) (*Replay, error) {
	return replays.one(ctx, r, byID, id.Seq, id.Salt)
}

// UnfinishedReplays returns the replays under way.
func (r Reader) UnfinishedReplays(ctx context.Context) ([]*Replay, error) {
	return replays.all(ctx, r, "WHERE finished = 0")
}

// CountUnfinishedReplays counts those of one account.
func (r Reader) CountUnfinishedReplays(ctx context.Context, account string) (int, error) {
	return value[int](ctx, r, "SELECT count(*) FROM ringback.replays WHERE finished = 0 AND account = $1", account)
}
