package account

import (
	"context"
	"encoding/base64"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/wire"
)

// PeriodOf names the UTC period that holds a time.
func PeriodOf(p wire.Period, at store.Instant) string {
	switch p {
	case wire.Day:
		return at.Time().Format(time.DateOnly)
	case wire.Month:
		return at.Time().Format("2006-01")
	default:
		return string(wire.Total)
	}
}

// PeriodEnd returns when the period that holds a time ends. A total never does.
func PeriodEnd(p wire.Period, at store.Instant) wire.Time {
	year, month, day := at.Time().Date()
	switch p {
	case wire.Day:
		return wire.At(time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC))
	case wire.Month:
		return wire.At(time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC))
	default:
		return wire.Time{}
	}
}

// Usage returns a page of the ledger, newest day first. A day counts if any of it is in the span.
// What a deleted account used stays on the operator's bill, and a later account of the same id does not see it.
func (s *Service) Usage(ctx context.Context, who Caller, f wire.UsageFilter) (list wire.List[wire.Usage], err error) {
	account, err := who.Within(f.Account)
	if err != nil {
		return list, err
	}
	limit, err := paging.Limit(f.Page)
	if err != nil {
		return list, err
	}
	after, err := parseUsageCursor(f.After)
	if err != nil {
		return list, err
	}
	filter := store.UsageFilter{Account: account, Present: !who.IsAdmin()}
	if !f.Since.IsZero() {
		filter.FirstDay = PeriodOf(wire.Day, store.At(f.Since.Time))
	}
	if !f.Until.IsZero() {
		filter.LastDay = PeriodOf(wire.Day, store.At(f.Until.Time)-1)
	}
	page, err := s.store.Usage(ctx, filter, after, limit)
	for _, u := range page.Rows {
		if filter.Present {
			u.Jobs -= u.FormerJobs
			u.Units -= u.FormerUnits
		}
		list.Data = append(list.Data, wire.Usage{Account: u.Account, Queue: u.Queue, Day: u.Day, Jobs: u.Jobs, Units: u.Units})
	}
	if page.More {
		last := page.Rows[len(page.Rows)-1]
		list.Next = base64.RawURLEncoding.EncodeToString([]byte(last.Day + " " + last.Account + " " + last.Queue))
	}
	return list, err
}

func parseUsageCursor(cursor string) (*store.Usage, error) {
	if cursor == "" {
		return nil, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	parts := strings.Fields(string(text))
	if err != nil || len(parts) != 3 {
		return nil, paging.ErrCursor
	}
	return &store.Usage{Day: parts[0], Account: parts[1], Queue: parts[2]}, nil
}
