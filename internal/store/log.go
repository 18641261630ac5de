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

var loggedColumns = "SELECT " + deliveries.columnsOf("d") + ", e.salt, e.at, CASE WHEN e.job > 0 THEN e.subject ELSE '' END "

func loggedFields(l *Logged) []any {
	return append(deliveries.fields(&l.Delivery), &l.EventSalt, &l.EventAt, &l.Job)
}

// Delivery returns a delivery.
func (r Reader) Delivery(ctx context.Context, id ID) (*Logged, error) {
	return first(ctx, r, loggedFields,
		loggedColumns+"FROM ringback.deliveries d"+r.join()+"ringback.events e ON e.seq = d.event WHERE d.event = $1 AND d.salt = $2", id.Seq, id.Salt)
}

// Deliveries lists deliveries, newest first.
func (r Reader) Deliveries(ctx context.Context, f DeliveryFilter, w Window) (Page[Logged], error) {
	found, args := r.searchLog(f, w, true)
	return scan(ctx, r, loggedFields, nil, w.Limit, loggedColumns+found+r.join()+"ringback.events e ON e.seq = d.event ORDER BY f.event DESC, f.lane DESC", args...)
}

// Listed is where a delivery is, and whose.
type Listed struct {
	Position
	Account string
}

// DeliveriesAfter lists deliveries, oldest first.
func (r Reader) DeliveriesAfter(ctx context.Context, f DeliveryFilter, w Window) (Page[Listed], error) {
	found, args := r.searchLog(f, w, false)
	fields := func(l *Listed) []any { return []any{&l.Seq, &l.Lane, &l.Account} }
	return scan(ctx, r, fields, nil, w.Limit, "SELECT d.event, d.lane, d.account "+found+" ORDER BY f.event, f.lane", args...)
}

// DeliveriesOf returns all deliveries of an event.
func (r Reader) DeliveriesOf(ctx context.Context, event ID) ([]*Logged, error) {
	p, err := r.Deliveries(ctx, DeliveryFilter{Event: event}, Window{Limit: math.MaxInt})
	return p.Rows, err
}
