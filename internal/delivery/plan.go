package delivery

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// Draft is an event before it has its place in the account's order.
type Draft struct {
	Type, Subject string
	Data          []byte
	// Job is the Seq of the job whose event this is, or 0.
	Job int64
	// Contract, if not empty, takes the place of the account's.
	Contract string
	Callback *Callback
	// Trace is a traceparent, or empty.
	Trace string
	test  bool
}

// plan is who gets an event, under one version of its account's routes.
type plan struct {
	version  int64
	contract *contract.Contract
	targets  []target
	skipped  []byte
}

type target struct {
	lane     int64
	contract *contract.Contract
	to       *destination
	endpoint *endpoint // nil for the callback
	callback []byte    // sealed
	// unfiltered leaves the endpoint's filter to its lane.
	unfiltered bool
}

// Emit adds an event and its deliveries to a write.
func (s *Service) Emit(tx *store.Tx, a *store.Account, d *Draft) (wire.Published, error) {
	r, err := s.routesOf(context.Background(), tx, a)
	if err != nil {
		return wire.Published{}, err
	}
	p, err := s.plan(a.ID, r, d, nil)
	if err != nil {
		return wire.Published{}, err
	}
	return s.emit(tx, a, d, p), nil
}

// deliveryBytes is about what a delivery takes in the database, with its indexes and an answer but without its URL.
const deliveryBytes = 1 << 10

// charge is what an event counts against its account. What the operator publishes is not the customer's doing.
func charge(d *Draft, p *plan) int64 {
	if d.Job == 0 && !d.test {
		return 0
	}
	bytes := len(d.Data) + len(p.skipped)
	for _, t := range p.targets {
		bytes += deliveryBytes + len(t.to.sealedURL) + len(t.callback)
	}
	return int64(bytes)
}

// emit takes a plan that was made under the account's present version.
func (s *Service) emit(tx *store.Tx, a *store.Account, d *Draft, p *plan) wire.Published {
	event := &store.Event{
		ID: tx.NewID(), At: tx.Now(), Account: a.ID, Type: d.Type, Subject: d.Subject, Job: d.Job,
		Contract: p.contract.ID(), Test: d.test, Trace: d.Trace, Skipped: p.skipped, Data: d.Data, Charged: charge(d, p),
	}
	tx.AddEvent(event)
	tasks := make([]task, len(p.targets))
	for i, t := range p.targets {
		tasks[i] = task{Delivery: t.delivery(event), event: event, contract: t.contract, to: t.to, endpoint: t.endpoint}
		tx.AddDelivery(&tasks[i].Delivery)
	}
	tx.OnCommit(func() {
		s.countEvent(len(tasks))
		if len(tasks) > 0 {
			s.dispatcher.handOff(tasks)
		}
	})
	return wire.Published{ID: event.String(), Deliveries: len(p.targets)}
}

func (t target) delivery(e *store.Event) store.Delivery {
	return store.Delivery{
		Event: e.Seq, Lane: t.lane, Salt: store.NewSalt(), Account: e.Account, Type: e.Type,
		Contract: t.contract.ID(), Callback: t.callback, SealedURL: t.to.sealedURL, Progress: store.Progress{Unfiltered: t.unfiltered},
	}
}

// plan tries the endpoints' filters on an event, or with none, as inside the writer, leaves them all to the lanes.
func (s *Service) plan(account string, r *routes, d *Draft, event *filter.Event) (p *plan, err error) {
	p = &plan{version: r.version, contract: r.contract}
	if d.Contract != "" {
		if p.contract, err = s.Contracts.Named(d.Contract); err != nil {
			return nil, err
		}
	}
	if d.Callback != nil {
		if err := s.planCallback(p, account, r, d); err != nil {
			return nil, err
		}
	}
	for _, e := range r.endpoints {
		t := e.target(p.contract)
		why := e.skips(d.Type, p.contract, d.Callback != nil)
		if why.reason == notSkipped {
			why, t.unfiltered = s.tryFilter(account, e, event)
		}
		if why.reason == notSkipped && e.disabledReason != "" {
			why = skip{lane: e.id.Seq, reason: skipDisabled}
		}
		if why.reason == notSkipped {
			p.targets = append(p.targets, t)
		} else {
			p.skipped = why.appendTo(p.skipped)
		}
	}
	return p, nil
}

// tryFilter says why an endpoint's filter refuses an event, or that it is left to the lane.
func (s *Service) tryFilter(account string, e *endpoint, event *filter.Event) (why skip, unfiltered bool) {
	if e.filter == "" {
		return skip{}, false
	}
	if event == nil {
		return skip{}, true
	}
	result := s.filters.Try(account, e.filter, event)
	return skipOf(e.id.Seq, result), result.Verdict == filter.Unfinished
}

func (s *Service) planCallback(p *plan, account string, r *routes, d *Draft) error {
	cb, why := d.Callback, notSkipped
	switch {
	case !p.contract.Sends(d.Type):
		why = skipNotSent
	case !matchesAny(cb.Types, d.Type):
		why = skipType
	case p.contract.Secret == contract.SecretOfCaller && cb.Secret == "":
		why = skipNoSecret
	}
	if why != notSkipped {
		p.skipped = skip{reason: why}.appendTo(p.skipped)
		return nil
	}
	to, err := s.callbackDestination(cb, r)
	if err != nil {
		return err
	}
	sealed, err := seal.Value(s.Box, Callback{URL: cb.URL, Secret: cb.Secret})
	p.targets = append(p.targets, target{lane: callbackLane(account, to.url), contract: p.contract, to: to, callback: sealed})
	return err
}

func (e *endpoint) target(ofEvent *contract.Contract) target {
	return target{lane: e.id.Seq, contract: cmp.Or(e.contract, ofEvent), to: &e.destination, endpoint: e}
}

// skips says why the endpoint does not want an event whatever its filter says, if it does not.
func (e *endpoint) skips(eventType string, ofEvent *contract.Contract, hasCallback bool) skip {
	why := skip{lane: e.id.Seq}
	switch {
	case ofEvent.Audience == contract.CallbackOnly:
		why.reason = skipCallbackOnly
	case ofEvent.Audience == contract.CallbackElseEndpoints && hasCallback:
		why.reason = skipCallbackInstead
	case !cmp.Or(e.contract, ofEvent).Sends(eventType):
		why.reason = skipNotSent
	case !e.types.match(eventType):
		why.reason = skipType
	}
	return why
}
