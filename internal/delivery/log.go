package delivery

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// List lists the delivery log.
func (s *Service) List(ctx context.Context, who account.Caller, q wire.DeliveryQuery) (list wire.List[wire.Delivery], err error) {
	q.Account, err = who.Within(q.Account)
	if err != nil {
		return list, err
	}
	if err := checkStatus(q.Status); err != nil {
		return list, err
	}
	fetch := func(w store.Window) (store.Page[store.Logged], error) {
		return s.Store.Deliveries(ctx, storeFilter(q.DeliveryFilter), w)
	}
	return paging.List(q.Page, q.Span, fetch, s.deliveryView)
}

func checkStatus(status wire.DeliveryStatus) error {
	switch status {
	case "", wire.DeliveryPending, wire.DeliveryRetrying, wire.DeliverySucceeded, wire.DeliveryAbandoned:
		return nil
	}
	return problem.Invalid("status", "must be pending, retrying, succeeded or abandoned")
}

func storeFilter(f wire.DeliveryFilter) store.DeliveryFilter {
	return store.DeliveryFilter{
		Account: f.Account, Type: f.Type, Status: f.Status,
		Endpoint: store.FilterID(f.Endpoint), Event: store.FilterID(f.Event), Job: store.FilterID(f.Job),
	}
}

// Get returns a delivery with its body and attempts.
func (s *Service) Get(ctx context.Context, who account.Caller, id string) (v wire.DeliveryDetail, err error) {
	d, err := findDelivery(ctx, s.Store.Reader, who, id)
	if err != nil {
		return v, err
	}
	e, err := s.Store.Event(ctx, d.Event)
	if e == nil {
		return v, cmp.Or(err, problem.NotFound("delivery", id))
	}
	c, err := s.Contracts.Pinned(d.Contract)
	if err != nil {
		return v, err
	}
	shown, err := s.deliveryView(d)
	if err != nil {
		return v, err
	}
	attempts, err := s.Store.Attempts(ctx, &d.Delivery)
	m := sender.Message{Delivery: d.Delivery, Event: e, Contract: c}
	v = wire.DeliveryDetail{Delivery: shown, Contract: c.Name, Body: string(m.AppendBody(nil))}
	for _, a := range attempts {
		v.Attempts = append(v.Attempts, wire.Attempt{
			Number: a.Number, At: a.At.Wire(), DurationMS: a.Duration.Milliseconds(), StatusCode: a.StatusCode, Error: a.Error, Response: a.Response,
		})
	}
	return v, err
}

// OfEvent returns an event, its deliveries, and the destinations that got none.
func (s *Service) OfEvent(ctx context.Context, who account.Caller, id string) (v wire.EventDetail, err error) {
	e, err := s.Events.Find(ctx, who, id)
	if err != nil {
		return v, err
	}
	v.Event = event.View(e)
	deliveries, err := s.Store.DeliveriesOf(ctx, e.ID)
	if err != nil {
		return v, err
	}
	for _, d := range deliveries {
		shown, err := s.deliveryView(d)
		if err != nil {
			return v, err
		}
		v.Deliveries = append(v.Deliveries, shown)
	}
	v.Skipped, err = s.Events.Skips(ctx, e, deliveries)
	return v, err
}

func findDelivery(ctx context.Context, from store.Reader, who account.Caller, id string) (*store.Logged, error) {
	if err := who.MustBeAdminOrAccount(); err != nil {
		return nil, err
	}
	d, err := from.Delivery(ctx, store.ParseID(id))
	if d == nil || !who.Sees(d.Account) {
		return nil, cmp.Or(err, problem.NotFound("delivery", id))
	}
	return d, nil
}

func (s *Service) deliveryView(d *store.Logged) (wire.Delivery, error) {
	loggedURL, err := s.loggedURL(&d.Delivery)
	v := wire.Delivery{
		ID: d.ID().String(), Account: d.Account, Event: store.ID{Seq: d.Event, Salt: d.EventSalt}.String(), Type: d.Type,
		Job: d.Job, URL: loggedURL, Status: d.Status, AttemptCount: d.Last.Number, CreatedAt: d.EventAt.Wire(),
		LastAttemptAt: d.Last.At.Wire(), LastStatusCode: d.Last.StatusCode, LastError: cmp.Or(d.Note, d.Last.Error),
		NextAttemptAt: d.Due.Wire(),
	}
	if d.Lane.IsEndpoint() {
		v.Endpoint = store.EndpointID(d.Lane).String()
	}
	if d.Due == store.InLine {
		v.NextAttemptAt = max(d.EventAt, d.Last.At).Wire() // it is due, and goes when its turn comes
	}
	return v, err
}
