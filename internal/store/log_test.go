package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ringback-dev/ringback/wire"
)

// Each kind of filter takes its own way through the indexes, so all are held against a plain scan.
func TestEveryFilterPagesThroughExactlyWhatMatches(t *testing.T) {
	s, random := openNew(t), rand.New(rand.NewPCG(3, 4))
	progress := []Progress{
		{Status: wire.DeliveryPending}, {Status: wire.DeliveryRetrying}, {Status: wire.DeliveryRetrying, Due: 5},
		{Status: wire.DeliverySucceeded, Due: Ended}, {Status: wire.DeliveryAbandoned, Due: Ended},
	}
	var all []*Delivery
	err := s.Write(Scope{}, func(tx *Tx) error {
		for range 200 {
			account := random.Int64N(2)
			e := &Event{ID: tx.NewID(), Account: fmt.Sprint("a", account), Type: fmt.Sprint("t", random.IntN(3)), Data: []byte("{}")}
			tx.AddEvent(e)
			for _, lane := range []LaneID{LaneID(-1 - account), LaneID(10 + account), LaneID(20 + account)}[random.IntN(3):] {
				d := &Delivery{Event: e.Seq, Lane: lane, Account: e.Account, Type: e.Type, Progress: progress[random.IntN(len(progress))]}
				tx.AddDelivery(d)
				tx.Record(Outcome{Position: d.Position(), Progress: d.Progress})
				all = append(all, d)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for range 300 {
		f := DeliveryFilter{
			Account: []string{"", "a0"}[random.IntN(2)], Type: []string{"", "t1"}[random.IntN(2)], Endpoint: ID{Seq: []int64{0, 0, 10, 21}[random.IntN(4)]},
			Status: []wire.DeliveryStatus{"", wire.DeliveryPending, wire.DeliveryRetrying, wire.DeliverySucceeded, wire.DeliveryAbandoned}[random.IntN(5)],
		}
		span := Window{Since: Instant(all[random.IntN(50)].Event), Until: Instant(all[len(all)-1-random.IntN(50)].Event), Limit: 1 + random.IntN(30)}
		var want, oldestFirst, newestFirst []Position
		for _, d := range all {
			if fits(f.Account, d.Account) && fits(f.Type, d.Type) && fits(EndpointLane(f.Endpoint), d.Lane) && fits(f.Status, d.Status) &&
				Instant(d.Event) >= span.Since && Instant(d.Event) < span.Until {
				want = append(want, d.Position())
			}
		}
		for w, more := span, true; more; {
			page, err := s.DeliveriesAfter(t.Context(), f, w)
			if err != nil {
				t.Fatal(err)
			}
			for _, d := range page.Rows {
				w.After, oldestFirst = d.Position, append(oldestFirst, d.Position)
			}
			more = page.More
		}
		for w, more := span, true; more; {
			page, err := s.Deliveries(t.Context(), f, w)
			if err != nil {
				t.Fatal(err)
			}
			for _, d := range page.Rows {
				w.After, newestFirst = d.Position(), append(newestFirst, d.Position())
			}
			more = page.More
		}
		if slices.Reverse(newestFirst); !slices.Equal(oldestFirst, want) || !slices.Equal(newestFirst, want) {
			t.Fatalf("%+v gives %d forwards and %d backwards, want %d in order", f, len(oldestFirst), len(newestFirst), len(want))
		}
	}
}

func fits[T comparable](filter, value T) bool { return filter == *new(T) || filter == value }
