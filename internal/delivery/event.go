package delivery

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// Events lists the log of events.
func (s *Service) Events(ctx context.Context, who account.Caller, f wire.EventFilter) (list wire.List[wire.Event], err error) {
	if f.Account, err = who.Within(f.Account); err != nil {
		return list, err
	}
	fetch := func(w store.Window) (store.Page[store.Event], error) {
		return s.Store.Events(ctx, store.EventFilter{Account: f.Account, Type: f.Type, Job: store.FilterID(f.Job)}, w)
	}
	return paging.List(f.Page, f.Span, fetch, func(e *store.Event) (wire.Event, error) { return eventView(e), nil })
}

// Event returns an event, its deliveries, and the destinations that got none.
func (s *Service) Event(ctx context.Context, who account.Caller, id string) (v wire.EventDetail, err error) {
	if err := who.MustNotBeWorker(); err != nil {
		return v, err
	}
	want := store.ParseID(id)
	e, err := s.Store.Event(ctx, want.Seq)
	if e == nil || e.ID != want || !who.Sees(e.Account) {
		return v, cmp.Or(err, problem.NotFound("event", id))
	}
	v.Event = eventView(e)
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
	skips, err := s.skipsOf(ctx, e)
	for _, skipped := range skips {
		if recovered := slices.ContainsFunc(deliveries, func(d *store.Logged) bool { return d.Lane == skipped.lane }); !recovered {
			v.Skipped = append(v.Skipped, skipped.view())
		}
	}
	return v, err
}

func eventView(e *store.Event) wire.Event {
	return wire.Event{ID: e.String(), Account: e.Account, Type: e.Type, Subject: e.Subject, Timestamp: e.At.Wire(), Data: e.Data}
}

// Turns lets the readers of a feed, who all wake at the same event, read their pages one after another.
type Turns interface {
	TakeTurn() error
	EndTurn()
}

// Feed returns an account's events after a cursor, oldest first, waiting for one if there is none.
// It has no gaps, since events commit in the order of their seq. The caller ends the turn in which events were found.
func (s *Service) Feed(ctx context.Context, who account.Caller, f wire.AccountFilter, wait time.Duration, turns Turns) (feed wire.Feed, err error) {
	a, err := s.Accounts.Find(ctx, who, f.Account)
	if err != nil {
		return feed, err
	}
	w, err := paging.Window(f.Page, wire.Span{})
	if err != nil {
		return feed, err
	}
	// Without a cursor, the feed starts where nothing has been removed.
	after := w.After.Seq
	if f.After == "" {
		after = a.Trimmed
	}
	err = s.Store.Await(ctx, store.EventAdded(a.ID), wait, func() (bool, error) {
		if err := turns.TakeTurn(); err != nil {
			return false, err
		}
		for {
			page, err := s.Store.EventsAfter(ctx, a.ID, after, math.MaxInt64, w.Limit)
			if err != nil {
				return false, err
			}
			// Read after the page, so that no removal can slip in unseen.
			if a, err = s.Accounts.Find(ctx, who, a.ID); err != nil {
				return false, err
			}
			if after < a.Trimmed && f.After != "" {
				return false, problem.New(http.StatusGone, "after", "retention has removed events after this cursor; start again without it")
			} else if after < a.Trimmed {
				after = a.Trimmed
				continue
			}
			for _, e := range page.Rows {
				if after = e.Seq; !e.Test {
					feed.Data = append(feed.Data, eventView(e))
				}
			}
			if len(feed.Data) > 0 {
				return true, nil
			}
			if !page.More {
				turns.EndTurn()
				return false, nil
			}
		}
	})
	feed.Next = paging.Cursor(store.Position{Seq: after})
	return feed, err
}

// EraseJob deletes a job's events and their deliveries, also those that wait to be sent.
func (s *Service) EraseJob(ctx context.Context, tx *store.Tx, job store.ID) error {
	page, err := tx.Read.Deliveries(ctx, store.DeliveryFilter{Job: job}, store.Window{Limit: math.MaxInt})
	if err != nil {
		return err
	}
	lanes := map[int64]string{}
	for _, d := range page.Rows {
		if d.Due != store.Ended {
			lanes[d.Lane] = d.Account
		}
	}
	reread(tx, lanes)
	events, err := tx.Read.EventsOfJob(ctx, job)
	tx.DeleteEvents(events)
	tx.Signal(store.DataErased)
	return err
}
