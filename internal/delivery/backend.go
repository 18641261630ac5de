package delivery

import (
	"context"
	"slices"

	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/store"
)

// backend is the service as the scheduler uses it.
type backend struct{ *Service }

func (b backend) Record(t *lane.Task) { b.outcomes.add(t) }

func (b backend) Filter(ctx context.Context, t *lane.Task) filter.Result {
	input := filter.NewEvent(t.Delivery.Type, t.Event.Subject, t.Event.Data)
	return b.Endpoints.Filters.Run(ctx, t.Delivery.Account, t.Settings.Filter, input)
}

func (b backend) Read(ctx context.Context, r lane.ReadRequest) (c lane.Contents, err error) {
	var inLine, retries store.Page[store.Due]
	if r.InLine > 0 {
		r.Limit = r.InLine
		inLine, err = b.Store.InLine(ctx, r.LaneRead)
	}
	if r.Retries > 0 && err == nil {
		r.Limit = r.Retries
		retries, c.NextRetry, err = b.readRetries(ctx, r)
	}
	if err != nil {
		return c, err
	}
	routes, err := b.routesFor(ctx, r.Account, slices.Concat(inLine.Rows, retries.Rows))
	if routes == nil {
		return lane.Contents{}, err // the account's deliveries are being deleted with it
	}
	route := routes.Of(r.Lane)
	if route != nil {
		c.Settings = &route.Settings
	}
	switch {
	case r.Lane.IsCallback():
	case route == nil:
		c.Closed = "not sent: the endpoint was deleted"
	case route.Disabled:
		c.Closed = "not sent: the endpoint was disabled; enable it and recover"
	case route.Settings.Paused:
		return lane.Contents{Settings: c.Settings}, nil
	}
	c.MoreInLine = inLine.More
	c.InLine, err = b.tasks(inLine.Rows, routes, route)
	if err != nil {
		return c, err
	}
	c.Retries, err = b.tasks(retries.Rows, routes, route)
	return c, err
}

// readRetries returns those that are due, and when the next one is.
func (b backend) readRetries(ctx context.Context, r lane.ReadRequest) (due store.Page[store.Due], next store.Instant, err error) {
	due, err = b.Store.DueRetries(ctx, r.LaneRead, r.DueBy)
	if err != nil || due.More {
		return due, lane.Overdue, err
	}
	loaded := slices.Clip(r.Loaded)
	for _, d := range due.Rows {
		loaded = append(loaded, d.Event)
	}
	next, err = b.Store.NextRetry(ctx, r.Lane, loaded)
	return due, next, err
}

// routesFor returns routes that are no older than the rows, which another node may have changed just before it wrote them.
func (b backend) routesFor(ctx context.Context, account string, rows []*store.Due) (*endpoint.Routes, error) {
	cached := b.Endpoints.CachedRoutes(account)
	if cached != nil && len(rows) > 0 && cached.Version == rows[len(rows)-1].Version {
		return cached, nil
	}
	return b.Endpoints.CurrentRoutes(ctx, account)
}

// tasks takes nil for the route of a callback or a deleted endpoint.
func (b backend) tasks(rows []*store.Due, routes *endpoint.Routes, route *endpoint.Route) (tasks []*lane.Task, err error) {
	for _, row := range rows {
		c, err := b.Contracts.Pinned(row.Contract)
		if err != nil {
			return nil, err
		}
		t := &lane.Task{Message: sender.Message{Delivery: row.Delivery, Event: &row.Of, Contract: c}}
		switch {
		case route != nil:
			t.To = &route.To
			t.Settings = &route.Settings
		case row.Callback != nil:
			t.To, t.Unsendable = b.Endpoints.OpenCallback(row.Callback, routes)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}
