package retention

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

// eventSweep follows the events as they grow old enough. A long backlog makes many
// that must stay, so it passes those outside the writer, and goes back to them only now and then.
type eventSweep struct {
	Sweeper
	after    int64
	goBackAt store.Instant
	// removing says that the last chunk had events to remove, so the next one goes straight to the writer.
	removing bool
}

func (s *eventSweep) step(ctx context.Context) (more bool, err error) {
	cutoff := s.Store.Now().Add(-s.Keep)
	var page store.Page[store.OldEvent]
	look := func(from store.Reader) (err error) {
		page, err = from.OldEvents(ctx, s.after, cutoff, chunk)
		s.removing = slices.ContainsFunc(page.Rows, func(e *store.OldEvent) bool { return !e.Needed })
		return err
	}
	if !s.removing {
		err = look(s.Store.Reader)
	}
	if s.removing && err == nil {
		err = s.Store.Write(store.Scope{}, func(tx *store.Tx) error {
			err := look(tx.Read)
			removeEvents(tx, page.Rows)
			return err
		})
	}
	if err != nil {
		return false, err
	}
	if len(page.Rows) > 0 {
		s.after = page.Rows[len(page.Rows)-1].Seq
	}
	if now := s.Store.Now(); !page.More && now >= s.goBackAt {
		s.after = 0
		s.goBackAt = now.Add(min(s.Keep/4, time.Minute))
	}
	return page.More, nil
}

func removeEvents(tx *store.Tx, events []*store.OldEvent) {
	var old []*store.EventRef
	newest := map[string]int64{}
	for _, e := range events {
		if !e.Needed {
			old = append(old, &e.EventRef)
			newest[e.Account] = e.Seq
		}
	}
	tx.Lock(store.Scope{Accounts: slices.Collect(maps.Keys(newest))})
	tx.DeleteEvents(old)
	for id, seq := range newest {
		if a, ok := tx.Account(id); ok && a.Trimmed < seq {
			a.Trimmed = seq
			tx.PutAccount(a)
		}
	}
}
