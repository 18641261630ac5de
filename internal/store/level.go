package store

import "context"

// Gauge names a number that rises and falls.
type Gauge string

// The gauges.
const (
	// Backlog counts the unfinished deliveries.
	Backlog Gauge = "backlog"
	// QueueDepth counts the jobs in line, in all queues.
	QueueDepth Gauge = "queued"
)

// Level is a row of levels: a gauge's peak in a bucket. In the zero bucket it is the present value.
type Level struct {
	Gauge Gauge
	Bucket
	Height int64
}

var levels = define("levels", 3, table[struct{}, Level]{
	columns: func(l *Level) []column {
		return []column{{"gauge", &l.Gauge}, {"width", &l.Width}, {"began", &l.Began}, {"height", &l.Height}}
	},
})

const insertLevel = "INSERT INTO ringback.levels (gauge, width, began, height) VALUES ($1, $2, $3, $4) ON CONFLICT (gauge, width, began) DO UPDATE SET "

// SetGauge replaces a gauge's present value.
func (tx *Tx) SetGauge(g Gauge, height int64) {
	tx.exec(levels.upsert, levels.fields(&Level{Gauge: g, Height: height})...)
}

// MoveGauge adds to a gauge's present value.
func (tx *Tx) MoveGauge(g Gauge, by int64) {
	tx.exec(insertLevel+"height = levels.height + excluded.height", levels.fields(&Level{Gauge: g, Height: by})...)
}

// RaiseLevel stores a sample, unless its bucket has a higher one.
func (tx *Tx) RaiseLevel(l Level) {
	tx.exec(insertLevel+"height = excluded.height WHERE excluded.height > levels.height", levels.fields(&l)...)
}

// DeleteLevels removes a gauge's buckets of one width that are older than a bucket.
func (tx *Tx) DeleteLevels(g Gauge, before Bucket) {
	tx.exec("DELETE FROM ringback.levels WHERE gauge = $1 AND width = $2 AND began < $3", g, before.Width, before.Began)
}

// Gauge returns a gauge's present value.
func (r Reader) Gauge(ctx context.Context, g Gauge) (int64, error) {
	return value[int64](ctx, r, "SELECT height FROM ringback.levels WHERE gauge = $1 AND width = 0", g)
}

// Levels returns a gauge's buckets of one width, from one of them on.
func (r Reader) Levels(ctx context.Context, g Gauge, from Bucket) ([]*Level, error) {
	return levels.all(ctx, r, "WHERE gauge = $1 AND width = $2 AND began >= $3", g, from.Width, from.Began)
}

// CountBacklog counts the unfinished deliveries, and stops at limit.
func (r Reader) CountBacklog(ctx context.Context, limit int64) (int64, error) {
	return value[int64](ctx, r, "SELECT count(*) FROM (SELECT 1 FROM ringback.deliveries"+r.indexedBy("deliveries_due")+"WHERE due >= 0 LIMIT $1) unfinished", limit)
}
