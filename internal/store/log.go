package store

import (
	"cmp"
	"context"
	"math"

	"github.com/ringback-dev/ringback/wire"
)

// Logged is a delivery with the ids of what it belongs to.
type Logged struct {
	Delivery
	EventSalt int64
	EventAt   Instant
	Job       string
}

// DeliveryFilter selects deliveries. An empty field selects all.
type DeliveryFilter struct {
	Account, Type        string
	Status               wire.DeliveryStatus
	Endpoint, Event, Job ID
}

const loggedColumns = `SELECT d.event, d.lane, d.salt, d.account, d.type, d.contract, d.callback, d.url,
	d.status, d.due, d.failures, d.note, d.number, d.at, d.duration, d.status_code, d.error, d.response,
	e.salt, e.at, CASE WHEN e.job > 0 THEN e.subject ELSE '' END `

func loggedFields(l *Logged) []any {
	return append(deliveries.fields(&l.Delivery), &l.EventSalt, &l.EventAt, &l.Job)
}

// Delivery returns a delivery.
func (r Reader) Delivery(ctx context.Context, id ID) (*Logged, error) {
	return first(ctx, r, loggedFields,
		loggedColumns+"FROM deliveries d CROSS JOIN events e ON e.seq = d.event WHERE d.event = ? AND d.salt = ?", id.Seq, id.Salt)
}

// Deliveries lists deliveries, newest first.
func (r Reader) Deliveries(ctx context.Context, f DeliveryFilter, w Window) (Page[Logged], error) {
	found, args := searchLog(f, w, true)
	return scan(ctx, r, loggedFields, nil, w.Limit, loggedColumns+found+" CROSS JOIN events e ON e.seq = d.event ORDER BY f.event DESC, f.lane DESC", args...)
}

// Listed is where a delivery is, and whose.
type Listed struct {
	Position
	Account string
}

// DeliveriesAfter lists deliveries, oldest first.
func (r Reader) DeliveriesAfter(ctx context.Context, f DeliveryFilter, w Window) (Page[Listed], error) {
	found, args := searchLog(f, w, false)
	fields := func(l *Listed) []any { return []any{&l.Seq, &l.Lane, &l.Account} }
	return scan(ctx, r, fields, nil, w.Limit, "SELECT d.event, d.lane, d.account "+found+" ORDER BY f.event, f.lane", args...)
}

// DeliveriesOf returns all deliveries of an event.
func (r Reader) DeliveriesOf(ctx context.Context, event ID) ([]*Logged, error) {
	p, err := r.Deliveries(ctx, DeliveryFilter{Event: event}, Window{Limit: math.MaxInt})
	return p.Rows, err
}

// searchLog returns a FROM clause with the keys f and the rows d of one page, and one more.
func searchLog(f DeliveryFilter, w Window, newestFirst bool) (clause string, args []any) {
	source, match := f.source()
	after := w.After
	from, to := w.span()
	order, beyond := "", "d.lane > ?"
	if newestFirst {
		order, beyond = " DESC", "d.lane < ?"
		to = min(to, cmp.Or(after.Seq, to))
	} else {
		from = max(from, after.Seq)
	}
	match.add("d.event BETWEEN ? AND ? AND (d.event <> ? OR "+beyond+")", from, to, after.Seq, after.Lane)
	return "FROM (SELECT d.event, d.lane FROM " + source + " " + match.String() + " ORDER BY d.event" + order + ", d.lane" + order +
		" LIMIT ?) f CROSS JOIN deliveries d ON d.event = f.event AND d.lane = f.lane", append(match.args, min(w.Limit, math.MaxInt32)+1)
}

// source picks the way to a filter's deliveries. Each way has them in the order of
// their events, in one run or in a run for each stream. Under a LIMIT, SQLite leaves
// a run at its first row that does not make the page, so a page costs a seek for
// each stream and never a scan of what is in them.
func (f DeliveryFilter) source() (from string, match *where) {
	narrow := func(table string, w *where) *where {
		addIf(w, table+".account = ?", f.Account)
		addIf(w, table+".lane = ?", f.Endpoint.Seq)
		addIf(w, table+".type = ?", f.Type)
		return w
	}
	failed := f.Status == wire.DeliveryRetrying || f.Status == wire.DeliveryAbandoned
	match = narrow("s", new(where))
	switch byStream := len(match.terms) > 0; {
	case f.Event != (ID{}) || f.Job != (ID{}):
		from, match = "deliveries d NOT INDEXED", narrow("d", new(where)) // the primary key alone
	case f.Status == wire.DeliveryPending:
		from = "(SELECT DISTINCT lane FROM streams s " + match.String() + ") s CROSS JOIN deliveries d INDEXED BY deliveries_due ON d.lane = s.lane"
		match.terms = []string{"d.due = 0 AND d.due >= 0"}
		addIf(match, "d.type = ?", f.Type)
	case byStream && failed:
		from = "streams s CROSS JOIN deliveries d INDEXED BY deliveries_failed_by_stream ON d.lane = s.lane AND d.type = s.type"
	case byStream:
		from = "streams s CROSS JOIN deliveries d INDEXED BY deliveries_by_stream ON d.lane = s.lane AND d.type = s.type"
	case failed:
		from = "deliveries d INDEXED BY deliveries_failed"
	default:
		from = "deliveries d NOT INDEXED"
	}
	if failed {
		match.add("d.status = '" + string(f.Status) + "'") // only a literal shows that a partial index applies
	} else {
		addIf(match, "d.status = ?", f.Status)
	}
	if f.Event != (ID{}) {
		match.add("d.event IN (SELECT seq FROM events "+byID+")", f.Event.Seq, f.Event.Salt)
	}
	if f.Job != (ID{}) {
		match.add("d.event IN (SELECT seq FROM events WHERE "+ofJob+")", f.Job.Seq, f.Job.String())
	}
	return from, match
}
