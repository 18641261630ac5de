package event

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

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
			a, err = s.Accounts.Find(ctx, who, a.ID)
			if err != nil {
				return false, err
			}
			if after < a.Trimmed && f.After != "" {
				return false, problem.New(http.StatusGone, "after", "retention has removed events after this cursor; start again without it")
			}
			if after < a.Trimmed {
				after = a.Trimmed
				continue
			}
			for _, e := range page.Rows {
				after = e.Seq
				if !e.Test {
					feed.Data = append(feed.Data, View(e))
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
