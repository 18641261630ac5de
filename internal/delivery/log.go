package delivery

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// Deliveries lists the delivery log.
func (s *Service) Deliveries(ctx context.Context, who account.Caller, q wire.DeliveryQuery) (list wire.List[wire.Delivery], err error) {
	if q.Account, err = who.Within(q.Account); err != nil {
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

// Delivery returns a delivery with its body and attempts.
func (s *Service) Delivery(ctx context.Context, who account.Caller, id string) (v wire.DeliveryDetail, err error) {
	d, err := findDelivery(ctx, s.Store.Reader, who, id)
	if err != nil {
		return v, err
	}
	event, err := s.Store.Event(ctx, d.Event)
	if event == nil {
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
	m := message(&d.Delivery, event)
	v = wire.DeliveryDetail{Delivery: shown, Contract: c.Name, Body: string(c.AppendBody(nil, &m))}
	for _, a := range attempts {
		v.Attempts = append(v.Attempts, wire.Attempt{
			Number: a.Number, At: a.At.Wire(), DurationMS: a.Duration.Milliseconds(), StatusCode: a.StatusCode, Error: a.Error, Response: a.Response,
		})
	}
	return v, err
}

func findDelivery(ctx context.Context, from store.Reader, who account.Caller, id string) (*store.Logged, error) {
	if err := who.MustNotBeWorker(); err != nil {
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
	if d.Lane > 0 {
		v.Endpoint = store.EndpointID(d.Lane).String()
	}
	if d.Due == store.InLine {
		v.NextAttemptAt = max(d.EventAt, d.Last.At).Wire() // it is due, and goes when its turn comes
	}
	return v, err
}
