package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/cli/terminal"
	"github.com/ringback-dev/ringback/wire"
)

const (
	// tailEvery is also how far each look reaches back, for a delivery that committed after a newer one.
	tailEvery = 500 * time.Millisecond
	// tailMost bounds a look at the new, the pending and the retrying deliveries.
	tailMost = 1000
)

type deliveriesTail struct {
	deliveryFlags
	Lines count `short:"n" default:"10" help:"Start with so many of the latest."`

	// since is where the new deliveries begin.
	since wire.Time
}

// deliverySet holds deliveries by id.
type deliverySet map[string]wire.Delivery

func (s deliverySet) add(ctx context.Context, r *remote, f wire.DeliveryFilter, most int) error {
	for d, err := range r.Deliveries(ctx, wire.DeliveryQuery{DeliveryFilter: f, Page: wire.Page{Limit: min(most, tailMost)}}) {
		if err != nil {
			return err
		}
		s[d.ID] = d
		most--
		if most == 0 {
			break
		}
	}
	return nil
}

// Run compares one look at the log with the next, since the log is in the order of events and not of attempts.
func (c *deliveriesTail) Run(ctx context.Context, r *remote) error {
	before, err := c.look(ctx, r, nil)
	latest := deliverySet{}
	err = cmp.Or(err, latest.add(ctx, r, c.filter(wire.Span{}), int(c.Lines)))
	if err != nil {
		return err
	}
	maps.Copy(before, latest)
	err = c.print(r, nil, latest)
	tick := time.Tick(tailEvery)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		now, failure := c.look(ctx, r, before)
		if failure == nil {
			err = c.print(r, before, now)
			before = now
		} else if client.Status(failure)/100 == 4 { // anything else is a restart, which passes
			err = failure
		}
	}
	return err
}

// look returns the deliveries that are new or unfinished, or were unfinished before.
func (c *deliveriesTail) look(ctx context.Context, r *remote, before deliverySet) (deliverySet, error) {
	now := deliverySet{}
	filter := c.filter(wire.Span{})
	for _, filter.Status = range []wire.DeliveryStatus{wire.DeliveryPending, wire.DeliveryRetrying} {
		if err := now.add(ctx, r, filter, tailMost); err != nil {
			return nil, err
		}
	}
	for _, d := range before {
		if since := d.CreatedAt.Add(-tailEvery); since.After(c.since.Time) {
			c.since = wire.At(since)
		}
	}
	filter.Status = ""
	filter.Since = c.since
	if err := now.add(ctx, r, filter, tailMost); err != nil {
		return nil, err
	}
	for id, d := range before {
		if _, seen := now[id]; seen || !unfinished(d) {
			continue
		}
		if detail, err := r.Delivery(ctx, id); err != nil && client.Status(err) != http.StatusNotFound {
			return nil, err
		} else if err == nil && !unfinished(detail.Delivery) {
			now[id] = detail.Delivery
		}
	}
	return now, nil
}

func unfinished(d wire.Delivery) bool {
	return d.Status == wire.DeliveryPending || d.Status == wire.DeliveryRetrying
}

func (c *deliveriesTail) print(r *remote, before, now deliverySet) (err error) {
	byAttempt := func(a, b wire.Delivery) int {
		return cmp.Or(a.LastAttemptAt.Compare(b.LastAttemptAt.Time), cmp.Compare(a.Event, b.Event))
	}
	for _, d := range slices.SortedFunc(maps.Values(now), byAttempt) {
		was := before[d.ID]
		switch {
		case err != nil, c.Status != "" && d.Status != c.Status:
		case d.AttemptCount == was.AttemptCount && (unfinished(d) || d.Status == was.Status):
		case r.json:
			err = terminal.WriteJSON(r.out, d)
		default:
			_, err = fmt.Fprintln(r.out, terminal.Plain(fmt.Sprintf("%s  %s  %-9s  #%d  %s  %s  %s  %s",
				when(cmp.Or(d.LastAttemptAt, d.CreatedAt)), d.ID, d.Status, d.AttemptCount, d.Account, d.Type, d.URL, answer(d.LastStatusCode, d.LastError))))
		}
	}
	return err
}
