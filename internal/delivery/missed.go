package delivery

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// missed is a delivery that a bulk replay or a recovery has picked, outside the writer.
type missed struct {
	store.Position
	account string
	// status is the one it was picked in. If it has moved on since, it is left alone.
	status wire.DeliveryStatus
	// fresh is the delivery to make, for an event that had none.
	fresh *store.Delivery
}

// queue makes due those of the items that are still as they were picked, and returns their lanes and number.
func (s *Service) queue(ctx context.Context, tx *store.Tx, items []missed) (lanes map[store.LaneID]string, queued int64, err error) {
	var positions []store.Position
	var fresh []int64
	for _, m := range items {
		positions = append(positions, m.Position)
		if m.fresh != nil {
			fresh = append(fresh, m.Seq)
		}
	}
	stored, err := tx.Read.DeliveriesAt(ctx, positions)
	kept, keptErr := tx.Read.KeptEvents(ctx, fresh)
	lanes = map[store.LaneID]string{}
	for _, m := range items {
		d := stored[m.Position]
		switch {
		case d == nil && m.fresh != nil && slices.Contains(kept, m.Seq):
			tx.AddDelivery(m.fresh)
			s.countOpened(tx)
		case d != nil && d.Status == m.status:
			s.requeue(tx, d)
		default:
			continue
		}
		lanes[m.Lane] = m.account
		queued++
	}
	return lanes, queued, cmp.Or(err, keptErr)
}

// nextChunk picks a replay's next deliveries, and moves r.After past them.
func (s *Service) nextChunk(ctx context.Context, r *store.Replay) (items []missed, more bool, err error) {
	var f wire.DeliveryFilter
	if err := json.Unmarshal(r.Filter, &f); err != nil {
		return nil, false, err
	}
	w := store.Window{Since: store.At(f.Since.Time), Until: r.Created(), After: r.After, Limit: replayChunk}
	if !f.Until.IsZero() {
		w.Until = min(w.Until, store.At(f.Until.Time))
	}
	if r.Recovery {
		return s.nextMissedEvents(ctx, r, store.EndpointLane(store.ParseID(f.Endpoint)), w)
	}
	page, err := s.Store.DeliveriesAfter(ctx, storeFilter(f), w)
	open := map[store.LaneID]bool{}
	for _, d := range page.Rows {
		r.After = d.Position
		if _, known := open[d.Lane]; !known && err == nil {
			open[d.Lane], err = s.canSend(ctx, d.Account, d.Lane)
		}
		if open[d.Lane] {
			items = append(items, missed{Position: d.Position, account: d.Account, status: f.Status})
		}
	}
	return items, page.More, err
}

// canSend reports whether a lane's destination is still there and enabled.
func (s *Service) canSend(ctx context.Context, account string, lane store.LaneID) (bool, error) {
	r, err := s.Endpoints.CurrentRoutes(ctx, account)
	if r == nil {
		return false, err
	}
	route := r.Of(lane)
	return lane.IsCallback() || route != nil && !route.Disabled, nil
}

func (s *Service) nextMissedEvents(ctx context.Context, r *store.Replay, lane store.LaneID, w store.Window) (items []missed, more bool, err error) {
	routes, err := s.Endpoints.CurrentRoutes(ctx, r.Account)
	if routes == nil || routes.Of(lane) == nil {
		return nil, false, err
	}
	route := routes.Of(lane)
	page, err := s.Store.EventsAfter(ctx, r.Account, max(w.After.Seq, int64(w.Since)-1), int64(w.Until), w.Limit)
	if err != nil {
		return nil, false, err
	}
	for _, event := range page.Rows {
		r.After = event.Position()
		m, err := s.missedBy(ctx, route, event)
		if err != nil {
			return nil, false, err
		}
		if m != nil {
			items = append(items, *m)
		}
	}
	return items, page.More, nil
}

// missedBy returns the delivery that would make up for an event, or nil if the endpoint has had it or does not want it.
func (s *Service) missedBy(ctx context.Context, route *endpoint.Route, event *store.Event) (*missed, error) {
	if event.Test {
		return nil, nil
	}
	m := &missed{Position: store.Position{Seq: event.Seq, Lane: route.Lane}, account: event.Account}
	d, err := s.Store.DeliveryAt(ctx, m.Position)
	switch {
	case err != nil || d != nil && (d.Status == wire.DeliverySucceeded || d.Due == store.InLine):
		return nil, err
	case d != nil:
		m.status = d.Status
		return m, nil
	}
	m.fresh, err = s.Events.PlanLate(ctx, route, event)
	if m.fresh == nil {
		return nil, err
	}
	return m, nil
}
