package store

import (
	"context"
	"time"
)

// Series names whose attempts are summed. NoLane is a whole account, and the zero Series is all accounts.
type Series struct {
	Account string
	Lane    LaneID
}

// Bucket is a stretch of time that starts at a multiple of its width.
type Bucket struct {
	Width time.Duration
	Began Instant
}

// BucketOf returns the bucket of a width that holds a time.
func BucketOf(at Instant, width time.Duration) Bucket { return Bucket{width, at - at%Instant(width)} }

// Traffic is a row of traffic: the attempts of one series in one bucket.
type Traffic struct {
	Series
	Bucket
	Succeeded, Failed int64
	// Micros sums their durations. A busy hour of timeouts would overflow in nanoseconds.
	Micros int64
}

var traffic = define("traffic", 4, table[struct{}, Traffic]{
	columns: func(t *Traffic) []column {
		return []column{
			{"account", &t.Account}, {"lane", &t.Lane}, {"width", &t.Width}, {"began", &t.Began},
			{"succeeded", &t.Succeeded}, {"failed", &t.Failed}, {"duration", &t.Micros},
		}
	},
})

// AddTraffic adds to a bucket's sums.
func (tx *Tx) AddTraffic(t Traffic) {
	tx.exec(`INSERT INTO ringback.traffic (account, lane, width, began, succeeded, failed, duration) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (account, lane, width, began) DO UPDATE SET succeeded = traffic.succeeded + excluded.succeeded,
		failed = traffic.failed + excluded.failed, duration = traffic.duration + excluded.duration`, traffic.fields(&t)...)
}

// DeleteTraffic removes a row.
func (tx *Tx) DeleteTraffic(t *Traffic) { tx.exec(traffic.erase, t.Account, t.Lane, t.Width, t.Began) }

// Traffic returns a series' buckets of one width, from one of them on.
func (r Reader) Traffic(ctx context.Context, s Series, from Bucket) ([]*Traffic, error) {
	return traffic.all(ctx, r, "WHERE account = $1 AND lane = $2 AND width = $3 AND began >= $4", s.Account, s.Lane, from.Width, from.Began)
}

// TrafficBefore returns some rows of one width that are older than a bucket.
func (r Reader) TrafficBefore(ctx context.Context, b Bucket, limit int) ([]*Traffic, error) {
	return traffic.all(ctx, r, r.indexedBy("traffic_by_age")+"WHERE width = $1 AND began < $2 LIMIT $3", b.Width, b.Began, limit)
}

// FailingSeries returns the endpoints with the most failed attempts from a bucket on, the worst first.
func (r Reader) FailingSeries(ctx context.Context, from Bucket, limit int) ([]*Series, error) {
	p, err := scan(ctx, r, func(s *Series) []any { return []any{&s.Account, &s.Lane} }, nil, -1,
		`SELECT account, lane FROM ringback.traffic`+r.indexedBy("traffic_failing")+`WHERE failed > 0 AND lane > 0 AND width = $1 AND began >= $2
		GROUP BY account, lane HAVING EXISTS (SELECT 1 FROM ringback.endpoints WHERE seq = traffic.lane)
		ORDER BY sum(failed) DESC, lane LIMIT $3`, from.Width, from.Began, limit)
	return p.Rows, err
}
