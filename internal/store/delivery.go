package store

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// The values of [Progress.Due] that are not the time of a retry.
const (
	// InLine deliveries go as soon as their lane can take them, in the order of their events.
	InLine Instant = 0
	// Ended deliveries have succeeded or been abandoned.
	Ended Instant = -1
)

// Delivery is a row of deliveries.
type Delivery struct {
	// Event is the event's Seq. Lane is an endpoint's Seq, or negative for a callback.
	Event, Lane   int64
	Salt          int64
	Account, Type string
	Contract      int64
	Callback      []byte // sealed
	URL           string // with no credentials
	Progress
	// Last is the latest attempt. Its Number is 0 before the first.
	Last Attempt
}

// ID is the delivery's own id, which leads to its event.
func (d *Delivery) ID() ID { return ID{d.Event, d.Salt} }

// Position is the delivery's place in the log.
func (d *Delivery) Position() Position { return Position{d.Event, d.Lane} }

// Progress is how far a delivery has come in its schedule.
type Progress struct {
	Status wire.DeliveryStatus
	Due    Instant
	// Failures counts the attempts since the schedule last began.
	Failures int64
	// Note says why a delivery ended without an attempt.
	Note string
}

// Attempt is one HTTP request of a delivery.
type Attempt struct {
	Number          int64
	At              Instant
	Duration        time.Duration
	StatusCode      int64
	Error, Response string
}

func (a *Attempt) columns() []column {
	return []column{{"number", &a.Number}, {"at", &a.At}, {"duration", &a.Duration}, {"status_code", &a.StatusCode}, {"error", &a.Error}, {"response", &a.Response}}
}

var (
	attempts   = define("attempts", 1, table[struct{}, Attempt]{columns: (*Attempt).columns})
	deliveries = define("deliveries", 2, table[Position, Delivery]{
		columns: func(d *Delivery) []column {
			return append([]column{
				{"event", &d.Event}, {"lane", &d.Lane}, {"salt", &d.Salt}, {"account", &d.Account}, {"type", &d.Type},
				{"contract", &d.Contract}, {"callback", &d.Callback}, {"url", &d.URL},
				{"status", &d.Status}, {"due", &d.Due}, {"failures", &d.Failures}, {"note", &d.Note},
			}, d.Last.columns()...)
		},
	})
)

// AddDelivery stores a delivery as pending and in line.
func (tx *Tx) AddDelivery(d *Delivery) {
	tx.deliveries.add(d)
	tx.weight += rowWeight
}

var newDeliveries = newInserter("deliveries", "event, lane, salt, account, type, contract, callback, url",
	func(args []any, d *Delivery) []any {
		return append(args, d.Event, d.Lane, d.Salt, d.Account, d.Type, d.Contract, d.Callback, d.URL)
	})

func insertDeliveries(c *connection, all []*Delivery) error {
	if err := newDeliveries.insert(c, all); err != nil {
		return err
	}
	return insertStreams(c, all)
}

// Outcome moves a delivery on, by an attempt or, if Attempt.Number is 0, without one.
type Outcome struct {
	Position
	Progress
	Attempt Attempt
	URL     string // where the attempt went
}

// Record stores an outcome. That of a delivery which has been deleted is dropped.
func (tx *Tx) Record(o Outcome) { tx.outcomes.add(o) }

func recordOutcomes(c *connection, all []Outcome) error {
	for i := range all {
		if err := recordOutcome(c, &all[i]); err != nil {
			return err
		}
	}
	return nil
}

func recordOutcome(c *connection, o *Outcome) error {
	const progress, row = "UPDATE deliveries SET status = ?, due = ?, failures = ?, note = ?", " WHERE event = ? AND lane = ?"
	a := &o.Attempt
	if a.Number == 0 {
		return c.exec(progress+row, o.Status, o.Due, o.Failures, o.Note, o.Seq, o.Lane)
	}
	if a.Number > 1 {
		err := c.exec(`INSERT INTO attempts SELECT event, lane, number, at, duration, status_code, error, response FROM deliveries`+
			row+" ON CONFLICT DO NOTHING", o.Seq, o.Lane)
		if err != nil {
			return err
		}
	}
	return c.exec(progress+", url = ?, number = ?, at = ?, duration = ?, status_code = ?, error = ?, response = ?"+row,
		string(o.Status), int64(o.Due), o.Failures, o.Note, o.URL,
		a.Number, int64(a.At), int64(a.Duration), a.StatusCode, a.Error, a.Response, o.Seq, o.Lane)
}

// DeliveryAt returns the delivery at a position.
func (r Reader) DeliveryAt(ctx context.Context, p Position) (*Delivery, error) {
	return deliveries.one(ctx, r, deliveries.byKey, p.Seq, p.Lane)
}

// Attempts returns all attempts of a delivery as it was read, oldest first.
func (r Reader) Attempts(ctx context.Context, d *Delivery) ([]*Attempt, error) {
	if d.Last.Number == 0 {
		return nil, nil
	}
	earlier, err := attempts.all(ctx, r, "WHERE event = ? AND lane = ? AND number < ? ORDER BY number", d.Event, d.Lane, d.Last.Number)
	return append(earlier, &d.Last), err
}
