package store

import (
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

const loggedFrom = `SELECT deliveries.event, lane, deliveries.salt, deliveries.account, deliveries.type, deliveries.contract, callback, url,
	status, due, failures, note, number, deliveries.at, duration, status_code, error, response,
	e.salt, e.at, CASE WHEN e.job > 0 THEN e.subject ELSE '' END FROM deliveries `

const loggedJoin = " CROSS JOIN events e ON e.seq = deliveries.event "

func loggedFields(l *Logged) []any {
	return append(deliveries.fields(&l.Delivery), &l.EventSalt, &l.EventAt, &l.Job)
}

// Delivery returns a delivery.
func (r Reader) Delivery(ctx context.Context, id ID) (*Logged, error) {
	p, err := scan(ctx, r, loggedFields, nil, 1, loggedFrom+loggedJoin+"WHERE event = ? AND deliveries.salt = ?", id.Seq, id.Salt)
	if len(p.Rows) == 0 {
		return nil, err
	}
	return p.Rows[0], err
}

// Deliveries lists deliveries, newest first.
func (r Reader) Deliveries(ctx context.Context, f DeliveryFilter, w Window) (Page[Logged], error) {
	after := w.After
	w.After = Position{}
	from, to := w.newestFirst()
	if after.Seq != 0 {
		to = min(to, after.Seq)
	}
	index, match, err := r.searchLog(ctx, f, from, to)
	if err != nil {
		return Page[Logged]{}, err
	}
	match.add("(event <> ? OR lane < ?)", after.Seq, after.Lane)
	return scan(ctx, r, loggedFields, nil, w.Limit, loggedFrom+index+loggedJoin+match.String()+" ORDER BY event DESC, lane DESC", match.args...)
}

// Listed is where a delivery is, and whose.
type Listed struct {
	Position
	Account string
}

// DeliveriesAfter lists deliveries, oldest first.
func (r Reader) DeliveriesAfter(ctx context.Context, f DeliveryFilter, w Window) (Page[Listed], error) {
	after := w.After
	w.After = Position{}
	from, to := w.newestFirst()
	index, match, err := r.searchLog(ctx, f, max(from, after.Seq), to)
	if err != nil {
		return Page[Listed]{}, err
	}
	match.add("(event <> ? OR lane > ?)", after.Seq, after.Lane)
	fields := func(l *Listed) []any { return []any{&l.Seq, &l.Lane, &l.Account} }
	return scan(ctx, r, fields, nil, w.Limit, "SELECT event, lane, account FROM deliveries "+index+" "+match.String()+" ORDER BY event, lane", match.args...)
}

// DeliveriesOf returns all deliveries of an event.
func (r Reader) DeliveriesOf(ctx context.Context, event ID) ([]*Logged, error) {
	p, err := r.Deliveries(ctx, DeliveryFilter{Event: event}, Window{Limit: math.MaxInt})
	return p.Rows, err
}

// searchLog returns the index and the terms for a filter within a range of events.
func (r Reader) searchLog(ctx context.Context, f DeliveryFilter, from, to int64) (index string, match *where, err error) {
	var s search
	s.equal("deliveries.account", f.Account, "deliveries_by_account")
	s.equal("deliveries.type", f.Type, "deliveries_by_type")
	if f.Endpoint != (ID{}) {
		s.by("deliveries_by_lane", "lane = ?", f.Endpoint.Seq)
	}
	if f.Status == wire.DeliverySucceeded {
		s.add("status = 'succeeded'")
	} else if f.Status != "" {
		s.by("deliveries_by_status", "status <> 'succeeded' AND status = ?", f.Status)
	}
	if f.Event != (ID{}) {
		s.add("event IN (SELECT seq FROM events "+byID+")", f.Event.Seq, f.Event.Salt)
	}
	if f.Job != (ID{}) {
		s.add("event IN (SELECT seq FROM events WHERE "+ofJob+")", f.Job.Seq, f.Job.String())
	}
	s.add("event BETWEEN ? AND ?", from, to)
	if f.Event != (ID{}) || f.Job != (ID{}) {
		return "NOT INDEXED", &s.where, nil // the primary key alone
	}
	index, err = s.sparsest(ctx, r, "deliveries", "event", from, to)
	return index, &s.where, err
}
