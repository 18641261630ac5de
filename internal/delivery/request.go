package delivery

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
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
	m := message(&d.Delivery, event)
	body := c.AppendBody(nil, &m)
	headers := func(number int64, at time.Time) []egress.Header {
		attempt := contract.Attempt{Number: int(number), Time: at}
		if to != nil {
			attempt.Keys, _ = to.signerFor(c).keys(c, store.At(at)) // a secret that cannot sign shows as the attempt's error
		}
		return maskHeaders(c.AppendHeaders([]egress.Header{{Name: "Content-Type", Value: "application/json"}}, &m, body, attempt), to, c)
	}
	loggedURL, err := s.loggedURL(&d.Delivery)
	if err != nil {
		return Request{}, err
	}
	r := Request{URL: loggedURL, Fresh: headers(d.Last.Number+1, s.Store.Now().Time())}
	if r.Sent = r.Fresh; d.Last.Number > 0 {
		r.Sent = headers(d.Last.Number, d.Last.At.Time())
	}
	if to != nil && d.Lane > 0 {
		r.URL = to.url.Masked() // as the endpoint itself shows it
	}
	return r, nil
}

// destinationOf returns where a delivery goes now, or nil if that is gone.
func (s *Service) destinationOf(ctx context.Context, d *store.Delivery) (*destination, error) {
	r, err := s.currentRoutes(ctx, d.Account)
	if r == nil {
		return nil, err
	}
	if e := r.endpoint(d.Lane); e != nil {
		return &e.destination, nil
	}
	if d.Callback == nil {
		return nil, nil
	}
	return s.openCallback(d.Callback, r)
}

// maskHeaders adds the destination's own headers to the contract's, and hides the values that may be credentials.
func maskHeaders(headers []egress.Header, to *destination, c *contract.Contract) []egress.Header {
	const authorization = "Authorization"
	if to != nil {
		for _, h := range to.headers {
			if !c.SetsHeader(h.Name) {
				headers = append(headers, egress.Header{Name: h.Name, Value: wire.Masked})
			}
		}
	}
	if i := slices.IndexFunc(headers, func(h egress.Header) bool { return strings.EqualFold(h.Name, authorization) }); i >= 0 {
		headers[i].Value = wire.Masked
	} else if to != nil && (to.tokens != nil || to.url.HasCredentials()) {
		headers = append(headers, egress.Header{Name: authorization, Value: wire.Masked})
	}
	return headers
}
