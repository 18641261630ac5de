package store

import (
	"context"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Due is a delivery with its event, ready to be sent.
type Due struct {
	Delivery
	Of Event
	// Version is the account's as of the same moment.
	Version int64
}

var dues = scale[Due]{func(d *Due) int { return len(d.Of.Data) }, "octet_length(data)"}

var (
	laneColumns = deliveryColumns.without(logOnly)
	dueColumns  = namesOf(laneColumns.of(new(Delivery)), "d") + ", e.salt AS event_salt, e.at, e.subject, e.trace, e.data, coalesce((SELECT version FROM ringback.accounts WHERE id = $1), 0)"
)

func dueFields(d *Due) []any {
	fields := make([]any, 0, len(deliveryColumns))
	for _, c := range laneColumns {
		fields = append(fields, c.address(&d.Delivery))
	}
	return append(fields, &d.Of.Salt, &d.Of.At, &d.Of.Subject, &d.Of.Trace, &d.Of.Data, &d.Version)
}

// LaneRead bounds one read of a lane.
type LaneRead struct {
	Account string
	Lane    LaneID
	// Loaded are the events that the lane has in memory already.
	Loaded       []int64
	Limit, Bytes int
	// From is no later than the first event in line that is not loaded. It spares a walk over index entries that await removal.
	From int64
}

// InLine returns a lane's deliveries that are in line, in the order of their events.
func (r Reader) InLine(ctx context.Context, l LaneRead) (Page[Due], error) {
	return r.due(ctx, l, "(d.due, d.event) >= (0, $3) AND d.due <= 0", l.From)
}

// DueRetries returns a lane's retries whose time has come, the longest overdue first.
func (r Reader) DueRetries(ctx context.Context, l LaneRead, now Instant) (Page[Due], error) {
	return r.due(ctx, l, "d.due > 0 AND d.due <= $3", int64(now))
}

func (r Reader) due(ctx context.Context, l LaneRead, term string, arg int64) (Page[Due], error) {
	p, err := scan(ctx, r.hot(), dueFields, dues.upTo(l.Bytes), l.Limit, `SELECT `+dueColumns+`
		FROM ringback.deliveries d`+r.indexedBy("deliveries_due")+r.join()+`ringback.events e ON e.seq = d.event
		WHERE d.lane = $2 AND `+term+` AND d.due >= 0 AND `+r.notIn("d.event", "$4")+`
		ORDER BY d.due, d.event`, l.Account, l.Lane, arg, driver.ListOf(l.Loaded))
	for _, d := range p.Rows {
		d.Of.Seq = d.Event
		d.Of.Account = d.Account
		d.Of.Type = d.Type
	}
	return p, err
}

// NextRetry returns the time of a lane's first retry, past or future, other
// than those of the events in loaded; or 0.
func (r Reader) NextRetry(ctx context.Context, lane LaneID, loaded []int64) (Instant, error) {
	return value[Instant](ctx, r, `SELECT due FROM ringback.deliveries`+r.indexedBy("deliveries_due")+`
		WHERE lane = $1 AND due > 0 AND due >= 0 AND `+r.notIn("event", "$2")+` ORDER BY due LIMIT 1`, lane, driver.ListOf(loaded))
}

// BusyLane is a lane with unfinished deliveries.
type BusyLane struct {
	Lane    LaneID
	Account string
}

// BusyLanes finds those lanes with one seek each, whatever their backlog.
func (r Reader) BusyLanes(ctx context.Context) ([]*BusyLane, error) {
	unfinished := "FROM ringback.deliveries" + r.indexedBy("deliveries_due") + "WHERE due >= 0"
	p, err := scan(ctx, r, func(l *BusyLane) []any { return []any{&l.Lane, &l.Account} }, nil, -1, `WITH RECURSIVE busy (id) AS (
			SELECT min(lane) `+unfinished+`
			UNION ALL SELECT (SELECT min(lane) `+unfinished+` AND lane > id) FROM busy WHERE id IS NOT NULL)
		SELECT id, (SELECT account `+unfinished+` AND lane = id ORDER BY due DESC, event DESC LIMIT 1) FROM busy WHERE id IS NOT NULL`)
	return p.Rows, err
}

// OldestPending returns when the oldest event was made that is first in line in one of the lanes and has had no attempt, or 0.
func (r Reader) OldestPending(ctx context.Context, lanes []LaneID) (Instant, error) {
	return value[Instant](ctx, r, `SELECT coalesce(min(d.event), 0) FROM (SELECT DISTINCT lane FROM ringback.streams WHERE `+r.in("lane", "$1")+`) s
		`+r.join()+`ringback.deliveries d ON d.lane = s.lane AND d.number = 0 AND d.event =
		(SELECT min(event) FROM ringback.deliveries`+r.indexedBy("deliveries_due")+`WHERE lane = s.lane AND due = 0 AND due >= 0)`, driver.ListOf(laneNumbers(lanes)))
}
