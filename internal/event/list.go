package event

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// List lists the log of events.
func (s *Service) List(ctx context.Context, who account.Caller, f wire.EventFilter) (list wire.List[wire.Event], err error) {
	f.Account, err = who.Within(f.Account)
	if err != nil {
		return list, err
	}
	fetch := func(w store.Window) (store.Page[store.Event], error) {
		return s.Store.Events(ctx, store.EventFilter{Account: f.Account, Type: f.Type, Job: store.FilterID(f.Job)}, w)
	}
	return paging.List(f.Page, f.Span, fetch, func(e *store.Event) (wire.Event, error) { return View(e), nil })
}

// Find returns one of the caller's events.
func (s *Service) Find(ctx context.Context, who account.Caller, id string) (*store.Event, error) {
	if err := who.MustBeAdminOrAccount(); err != nil {
		return nil, err
	}
	want := store.ParseID(id)
	e, err := s.Store.Event(ctx, want.Seq)
	if e == nil || e.ID != want || !who.Sees(e.Account) {
		return nil, cmp.Or(err, problem.NotFound("event", id))
	}
	return e, nil
}

// View returns an event as the API shows it.
func View(e *store.Event) wire.Event {
	return wire.Event{ID: e.String(), Account: e.Account, Type: e.Type, Subject: e.Subject, Timestamp: e.At.Wire(), Data: e.Data}
}
