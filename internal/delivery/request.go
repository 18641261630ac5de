package delivery

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/sender/webhook"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Request is a delivery's HTTP request, but for its body, with every credential masked.
// Headers are not stored, so they are made again from the destination's present settings.
type Request struct {
	URL string
	// Sent are the headers of the latest attempt, and Fresh those of one made now.
	Sent, Fresh []egress.Header
}

// Request returns a delivery's request. That of an endpoint which has been deleted has no signature.
func (s *Service) Request(ctx context.Context, who account.Caller, id string) (Request, error) {
	d, err := findDelivery(ctx, s.Store.Reader, who, id)
	if err != nil {
		return Request{}, err
	}
	event, err := s.Store.Event(ctx, d.Event)
	if event == nil {
		return Request{}, cmp.Or(err, problem.NotFound("delivery", id))
	}
	to, err := s.destinationOf(ctx, &d.Delivery)
	if err != nil {
		return Request{}, err
	}
	c, err := s.Contracts.Pinned(d.Contract)
	if err != nil {
		return Request{}, err
	}
	m := &sender.Message{Delivery: d.Delivery, Event: event, Contract: c}
	loggedURL, err := s.loggedURL(&d.Delivery)
	if err != nil {
		return Request{}, err
	}
	r := Request{URL: loggedURL, Fresh: webhook.MaskedHeaders(m, to, d.Last.Number+1, s.Store.Now().Time())}
	r.Sent = r.Fresh
	if d.Last.Number > 0 {
		r.Sent = webhook.MaskedHeaders(m, to, d.Last.Number, d.Last.At.Time())
	}
	if to != nil && d.Lane.IsEndpoint() {
		r.URL = to.URL().Masked() // as the endpoint itself shows it
	}
	return r, nil
}

// destinationOf returns where a delivery goes now, or nil if that is gone.
func (s *Service) destinationOf(ctx context.Context, d *store.Delivery) (*webhook.Destination, error) {
	r, err := s.Endpoints.CurrentRoutes(ctx, d.Account)
	if r == nil {
		return nil, err
	}
	if route := r.Of(d.Lane); route != nil {
		return &route.To, nil
	}
	if d.Callback == nil {
		return nil, nil
	}
	return s.Endpoints.OpenCallback(d.Callback, r)
}
