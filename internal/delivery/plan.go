package delivery

import (
	"cmp"
	"context"
	"time"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/seal"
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
	// filtering is how long the filters took.
	filtering time.Duration
}

type target struct {
	lane     int64
	contract *contract.Contract
	to       *destination
	endpoint *endpoint // nil for the callback
	callback []byte    // sealed
}

// Emit adds an event and its deliveries to a write.
func (s *Service) Emit(tx *store.Tx, a *store.Account, d *Draft) (wire.Published, error) {
	return s.emit(tx, a, d, nil)
}

// emit takes a plan made ahead of the write, which spares the writer the filters, unless it is out of date.
func (s *Service) emit(tx *store.Tx, a *store.Account, d *Draft, p *plan) (wire.Published, error) {
	if p == nil || p.version != a.Version {
		r, err := s.routesOf(context.Background(), tx.Read, a)
		if err != nil {
			return wire.Published{}, err
		}
		if p, err = s.plan(a.ID, r, d); err != nil {
			return wire.Published{}, err
		}
		s.Accounts.Charge(a.ID, p.filtering)
	}
	event := &store.Event{
		ID: tx.NewID(), At: tx.Now(), Account: a.ID, Type: d.Type, Subject: d.Subject, Job: d.Job,
		Contract: p.contract.ID(), Test: d.test, Trace: d.Trace, Skipped: p.skipped, Data: d.Data,
	}
	tx.AddEvent(event)
	tasks := make([]task, len(p.targets))
	for i, t := range p.targets {
		tasks[i] = task{Delivery: t.delivery(event), event: event, contract: t.contract, to: t.to, endpoint: t.endpoint}
		tx.AddDelivery(&tasks[i].Delivery)
	}
	tx.OnCommit(func() {
		if s.countEvent(len(tasks)); len(tasks) > 0 {
			s.dispatcher.handOff(tasks)
		}
	})
	return wire.Published{ID: event.String(), Deliveries: len(p.targets)}, nil
}

func (t target) delivery(e *store.Event) store.Delivery {
	return store.Delivery{
		Event: e.Seq, Lane: t.lane, Salt: store.NewSalt(), Account: e.Account, Type: e.Type,
		Contract: t.contract.ID(), Callback: t.callback, URL: t.to.shown,
	}
}

func (s *Service) plan(account string, r *routes, d *Draft) (p *plan, err error) {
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
	event := &filtered{eventType: d.Type, subject: d.Subject, raw: d.Data, urgent: d.Job != 0}
	for _, e := range r.endpoints {
		why := e.skips(event, p.contract, d.Callback != nil)
		if why.reason == notSkipped && e.disabledReason != "" {
			why = skip{lane: e.id.Seq, reason: skipDisabled}
		}
		if why.reason != notSkipped {
			p.skipped = why.appendTo(p.skipped)
		} else {
			p.targets = append(p.targets, e.target(p.contract))
		}
	}
	p.filtering = event.took
	return p, nil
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
	to, err := cb.destination(r)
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

// skips says why the endpoint does not want an event, if it does not.
func (e *endpoint) skips(event *filtered, ofEvent *contract.Contract, hasCallback bool) skip {
	because := func(reason skipReason) skip { return skip{lane: e.id.Seq, reason: reason} }
	switch {
	case ofEvent.Audience == contract.CallbackOnly:
		return because(skipCallbackOnly)
	case ofEvent.Audience == contract.CallbackElseEndpoints && hasCallback:
		return because(skipCallbackInstead)
	case !cmp.Or(e.contract, ofEvent).Sends(event.eventType):
		return because(skipNotSent)
	case !matchesAny(e.types, event.eventType):
		return because(skipType)
	case e.filter == nil:
		return skip{}
	}
	f, err := e.filter()
	passes := false
	if err == nil {
		passes, err = f.passes(event)
	}
	if err != nil {
		return skip{e.id.Seq, skipFilterError, err.Error()}
	}
	if !passes {
		return because(skipFilter)
	}
	return skip{}
}
