package store

import (
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store/driver"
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
	// Event is the event's Seq.
	Event         int64
	Lane          LaneID
	Salt          int64
	Account, Type string
	Contract      int64
	Callback      []byte // sealed
	SealedURL     []byte
	// URL is set in rows of format 1, until it has been moved to SealedURL.
	URL string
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
	// EndedAt is when it did.
	EndedAt Instant
	// Unfiltered says that its endpoint's filter has yet to pass the event. It means nothing after an attempt.
	Unfiltered bool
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

// deliveryColumns is the one list of them. A new column needs its migrations, its field and a line here.
var deliveryColumns = bulkColumns[Delivery]{
	integerColumn("event", isKey|inserted, func(d *Delivery) *int64 { return &d.Event }),
	integerColumn("lane", isKey|inserted, func(d *Delivery) *LaneID { return &d.Lane }),
	integerColumn("salt", inserted, func(d *Delivery) *int64 { return &d.Salt }),
	textColumn("account", inserted, func(d *Delivery) *string { return &d.Account }),
	textColumn("type", inserted, func(d *Delivery) *string { return &d.Type }),
	integerColumn("contract", inserted, func(d *Delivery) *int64 { return &d.Contract }),
	blobColumn("callback", inserted, func(d *Delivery) *[]byte { return &d.Callback }),
	textColumn("url", inserted|logOnly, func(d *Delivery) *string { return &d.URL }),
	blobColumn("sealed_url", inserted|byAttempt|logOnly, func(d *Delivery) *[]byte { return &d.SealedURL }),
	booleanColumn("unfiltered", inserted|byNoAttempt, func(d *Delivery) *bool { return &d.Unfiltered }),
	textColumn("status", byAttempt|byNoAttempt|logOnly, func(d *Delivery) *wire.DeliveryStatus { return &d.Status }),
	integerColumn("due", byAttempt|byNoAttempt, func(d *Delivery) *Instant { return &d.Due }),
	integerColumn("failures", byAttempt|byNoAttempt, func(d *Delivery) *int64 { return &d.Failures }),
	textColumn("note", byAttempt|byNoAttempt|logOnly, func(d *Delivery) *string { return &d.Note }),
	integerColumn("ended", byNoAttempt|logOnly, func(d *Delivery) *Instant { return &d.EndedAt }),
	integerColumn("number", byAttempt, func(d *Delivery) *int64 { return &d.Last.Number }),
	integerColumn("at", byAttempt|logOnly, func(d *Delivery) *Instant { return &d.Last.At }),
	integerColumn("duration", byAttempt|logOnly, func(d *Delivery) *time.Duration { return &d.Last.Duration }),
	integerColumn("status_code", byAttempt|logOnly, func(d *Delivery) *int64 { return &d.Last.StatusCode }),
	textColumn("error", byAttempt|logOnly, func(d *Delivery) *string { return &d.Last.Error }),
	textColumn("response", byAttempt|logOnly, func(d *Delivery) *string { return &d.Last.Response }),
}

var (
	attempts      = define("attempts", 1, table[struct{}, Attempt]{columns: (*Attempt).columns})
	deliveries    = define("deliveries", 2, table[Position, Delivery]{columns: deliveryColumns.of})
	newDeliveries = inserting("deliveries", "", deliveryColumns.fields(inserted)...)
)

// AddDelivery stores a delivery as pending and in line.
func (tx *Tx) AddDelivery(d *Delivery) {
	tx.deliveries.add(d)
	tx.weight += rowWeight
	if tx.postgres {
		tx.notices.add(cluster.Notice{Account: d.Account, Lane: d.Lane, From: d.Event, To: d.Event})
	}
}

func insertDeliveries(c *connection, all []*Delivery) error {
	if err := newDeliveries.write(c, all); err != nil {
		return err
	}
	return insertStreams(c, all)
}

// DeliveryAt returns the delivery at a position.
func (r Reader) DeliveryAt(ctx context.Context, p Position) (*Delivery, error) {
	return deliveries.one(ctx, r, deliveries.byKey, p.Seq, p.Lane)
}

// DeliveriesAt returns the deliveries at some positions, and perhaps others of those events and lanes.
func (r Reader) DeliveriesAt(ctx context.Context, positions []Position) (map[Position]*Delivery, error) {
	var events []int64
	var lanes []LaneID
	for _, p := range positions {
		events = append(events, p.Seq)
		lanes = append(lanes, p.Lane)
	}
	// The sum keeps the lanes out of the search, which would otherwise try each with each event.
	rows, err := deliveries.all(ctx, r, r.byPrimaryKey()+"WHERE "+r.in("event", "$1")+" AND "+r.in("lane + 0", "$2"), driver.ListOf(events), driver.ListOf(laneNumbers(lanes)))
	found := make(map[Position]*Delivery, len(rows))
	for _, d := range rows {
		found[d.Position()] = d
	}
	return found, err
}

// Attempts returns the attempts that are kept of a delivery as it was read, oldest first.
func (r Reader) Attempts(ctx context.Context, d *Delivery) ([]*Attempt, error) {
	if d.Last.Number == 0 {
		return nil, nil
	}
	earlier, err := attempts.all(ctx, r, "WHERE event = $1 AND lane = $2 AND number < $3 ORDER BY number", d.Event, d.Lane, d.Last.Number)
	return append(earlier, &d.Last), err
}

// UnsealedDeliveries returns some of those whose URL is still stored in clear.
func (r Reader) UnsealedDeliveries(ctx context.Context, limit int) ([]*Delivery, error) {
	p, err := deliveries.page(ctx, r, limit, r.indexedBy("deliveries_unsealed")+"WHERE url <> '' ORDER BY event, lane")
	return p.Rows, err
}

// SealURL replaces a delivery's URL in clear with its SealedURL, unless an attempt has left a later one meanwhile.
func (tx *Tx) SealURL(d *Delivery) {
	tx.exec("UPDATE ringback.deliveries SET url = '', sealed_url = coalesce(sealed_url, $1) WHERE event = $2 AND lane = $3", d.SealedURL, d.Event, d.Lane)
}
