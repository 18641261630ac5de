package event

import (
	"cmp"
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// plan is who gets an event, under one version of its account's routes.
type plan struct {
	version  int64
	contract *contract.Contract
	targets  []target
	skipped  []byte
}

// target is a destination that gets a delivery.
type target struct {
	lane     store.LaneID
	contract *contract.Contract
	to       sender.Destination
	settings *lane.Settings // nil for the callback
	callback []byte         // sealed
	// unfiltered leaves the endpoint's filter to its lane.
	unfiltered bool
}

func targetOf(r *endpoint.Route, ofEvent *contract.Contract) target {
	return target{lane: r.Lane, contract: cmp.Or(r.Contract, ofEvent), to: &r.To, settings: &r.Settings}
}

func (t target) delivery(e *store.Event) store.Delivery {
	return store.Delivery{
		Event: e.Seq, Lane: t.lane, Salt: store.NewSalt(), Account: e.Account, Type: e.Type,
		Contract: t.contract.ID(), Callback: t.callback, SealedURL: t.to.SealedAddress(), Progress: store.Progress{Unfiltered: t.unfiltered},
	}
}

// plan tries the endpoints' filters on input. With nil, as inside the writer, it leaves them all to the lanes.
func (s *Service) plan(account string, r *endpoint.Routes, d *Draft, input *filter.Event) (p *plan, err error) {
	p = &plan{version: r.Version, contract: r.Contract}
	if d.Contract != "" {
		p.contract, err = s.Contracts.Named(d.Contract)
	}
	if err == nil && d.Callback != nil {
		err = s.planCallback(p, account, r, d)
	}
	if err != nil {
		return nil, err
	}
	for _, route := range r.Endpoints {
		t := targetOf(route, p.contract)
		why := skip{lane: route.Lane, reason: whySkipped(route, d.Type, p.contract, d.Callback != nil)}
		if why.reason == notSkipped {
			why, t.unfiltered = s.tryFilter(account, route, input)
		}
		if why.reason == notSkipped && route.Disabled {
			why = skip{lane: route.Lane, reason: skipDisabled}
		}
		if why.reason == notSkipped {
			p.targets = append(p.targets, t)
		} else {
			p.skipped = why.appendTo(p.skipped)
		}
	}
	return p, nil
}

// whySkipped says why an endpoint does not want an event whatever its filter says, if it does not.
func whySkipped(r *endpoint.Route, eventType string, ofEvent *contract.Contract, hasCallback bool) skipReason {
	switch {
	case ofEvent.Audience == contract.CallbackOnly:
		return skipCallbackOnly
	case ofEvent.Audience == contract.CallbackElseEndpoints && hasCallback:
		return skipCallbackInstead
	case !cmp.Or(r.Contract, ofEvent).Sends(eventType):
		return skipNotSent
	case !r.Wants(eventType):
		return skipType
	}
	return notSkipped
}

// tryFilter says why an endpoint's filter refuses an event, or that it is left to the lane.
func (s *Service) tryFilter(account string, r *endpoint.Route, input *filter.Event) (why skip, unfiltered bool) {
	if r.Settings.Filter == "" {
		return skip{}, false
	}
	if input == nil {
		return skip{}, true
	}
	result := s.Endpoints.Filters.Try(account, r.Settings.Filter, input)
	return skipOf(r.Lane, result), result.Verdict == filter.Unfinished
}

func (s *Service) planCallback(p *plan, account string, r *endpoint.Routes, d *Draft) error {
	cb := d.Callback
	why := notSkipped
	switch {
	case !p.contract.Sends(d.Type):
		why = skipNotSent
	case !cb.Wants(d.Type):
		why = skipType
	case p.contract.Secret == contract.SecretOfCaller && cb.Secret == "":
		why = skipNoSecret
	}
	if why != notSkipped {
		p.skipped = skip{reason: why}.appendTo(p.skipped)
		return nil
	}
	to, err := s.Endpoints.CallbackDestination(cb, r)
	if err != nil {
		return err
	}
	sealed, err := seal.Value(s.Box, endpoint.Callback{URL: cb.URL, Secret: cb.Secret})
	p.targets = append(p.targets, target{lane: store.CallbackLane(account, to.URL().Origin()), contract: p.contract, to: to, callback: sealed})
	return err
}

// PlanLate returns the delivery that an endpoint would get of a stored event, or nil if it does not want it.
func (s *Service) PlanLate(ctx context.Context, r *endpoint.Route, e *store.Event) (*store.Delivery, error) {
	c, err := s.Contracts.Pinned(e.Contract)
	if err != nil {
		return nil, err
	}
	hadCallback := false
	if c.Audience == contract.CallbackElseEndpoints {
		hadCallback, err = s.hadCallback(ctx, e)
	}
	if err != nil || whySkipped(r, e.Type, c, hadCallback) != notSkipped {
		return nil, err
	}
	why, unfiltered := s.tryFilter(e.Account, r, filter.NewEvent(e.Type, e.Subject, e.Data))
	if why.reason != notSkipped {
		return nil, nil
	}
	t := targetOf(r, c)
	t.unfiltered = unfiltered
	return new(t.delivery(e)), nil
}

func (s *Service) hadCallback(ctx context.Context, e *store.Event) (bool, error) {
	deliveries, err := s.Store.DeliveriesOf(ctx, e.ID)
	wasSent := slices.ContainsFunc(deliveries, func(d *store.Logged) bool { return d.Lane.IsCallback() })
	wasSkipped := slices.ContainsFunc(unpackSkips(e.Skipped), func(s skip) bool { return s.lane == store.NoLane })
	return wasSent || wasSkipped, err
}
