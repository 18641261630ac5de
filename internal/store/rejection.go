package store

import "context"

// Rejection is a row of rejections: a message from SQL or a broker that made no event.
type Rejection struct {
	ID
	Source, Reason string
	Message        []byte // sealed, since it may hold a callback's secret
}

var rejections = define("rejections", 1, table[int64, Rejection]{
	scale: scale[Rejection]{func(r *Rejection) int { return len(r.Message) }, "octet_length(message)"},
	columns: func(r *Rejection) []column {
		return []column{{"seq", &r.Seq}, {"salt", &r.Salt}, {"source", &r.Source}, {"reason", &r.Reason}, {"message", &r.Message}}
	},
})

// AddRejection stores a rejection.
func (tx *Tx) AddRejection(r Rejection) { tx.exec(rejections.upsert, rejections.fields(&r)...) }

// DeleteRejection removes a rejection.
func (tx *Tx) DeleteRejection(id ID) { tx.exec(rejections.erase, id.Seq) }

// Rejection returns a rejection.
func (r Reader) Rejection(ctx context.Context, id ID) (*Rejection, error) {
	return rejections.one(ctx, r, byID, id.Seq, id.Salt)
}

// Rejections lists rejections.
func (r Reader) Rejections(ctx context.Context, w Window) (Page[Rejection], error) {
	return rejections.newest(ctx, r, newWhere(), w)
}

// CountRejections counts them, up to a number that is cheap to count.
func (r Reader) CountRejections(ctx context.Context) (int64, error) {
	return value[int64](ctx, r, "SELECT count(*) FROM (SELECT seq FROM ringback.rejections LIMIT 10000) kept")
}
