package delivery

import (
	"context"
	"math"
	"slices"

	"github.com/ringback-dev/ringback/internal/store"
)

// laneContents is what a read found.
type laneContents struct {
	endpoint        *endpoint
	closed          string
	paused          bool
	inLine, retries []*task
	more            bool
	retryAt         store.Instant
}

func (s *Service) readLane(ctx context.Context, r *laneRead) (c laneContents, err error) {
	var inLine, retries store.Page[store.Due]
	bounds := r.LaneRead
	if bounds.Limit = r.wantInLine; bounds.Limit > 0 {
		inLine, err = s.Store.InLine(ctx, bounds)
	}
	if bounds.Limit = r.wantRetries; bounds.Limit > 0 && err == nil {
		retries, c.retryAt, err = s.readRetries(ctx, r, bounds)
	}
	if err != nil {
		return c, err
	}
	routes, err := s.routesFor(ctx, r.Account, slices.Concat(inLine.Rows, retries.Rows))
	if routes == nil {
		return laneContents{}, err // the account's deliveries are being deleted with it
	}
	if r.Lane > 0 {
		switch c.endpoint = routes.endpoint(r.Lane); {
		case c.endpoint == nil:
			c.closed = "not sent: the endpoint was deleted"
		case c.endpoint.disabledReason != "":
			c.closed = "not sent: the endpoint was disabled; enable it and recover"
		case c.endpoint.paused:
			return laneContents{endpoint: c.endpoint, paused: true}, nil
		}
	}
	c.more = inLine.More
	if c.inLine, err = s.tasks(inLine.Rows, routes, c.endpoint); err == nil {
		c.retries, err = s.tasks(retries.Rows, routes, c.endpoint)
	}
	return c, err
}

// readRetries returns those that are due, and when the next one is.
func (s *Service) readRetries(ctx context.Context, r *laneRead, bounds store.LaneRead) (due store.Page[store.Due], next store.Instant, err error) {
	dueBy := r.now
	if r.deleted {
		dueBy = math.MaxInt64
	}
	if due, err = s.Store.DueRetries(ctx, bounds, dueBy); err != nil || due.More {
		return due, overdue, err
	}
	held := slices.Clip(r.Held)
	for _, d := range due.Rows {
		held = append(held, d.Event)
	}
	next, err = s.Store.NextRetry(ctx, r.Lane, held)
	return due, next, err
}

// routesFor returns routes that are no older than the rows, which another node may have changed just before it wrote them.
func (s *Service) routesFor(ctx context.Context, account string, rows []*store.Due) (*routes, error) {
	if cached, ok := s.routes.Get(account); ok && len(rows) > 0 && cached.version == rows[len(rows)-1].Version {
		return cached, nil
	}
	return s.currentRoutes(ctx, account)
}

func (s *Service) tasks(rows []*store.Due, r *routes, e *endpoint) (tasks []*task, err error) {
	for _, row := range rows {
		t := &task{Delivery: row.Delivery, event: &row.Of, endpoint: e}
		t.contract, err = s.Contracts.Pinned(row.Contract)
		if err != nil {
			return nil, err
		}
		if e != nil {
			t.to = &e.destination
		} else if row.Callback != nil {
			t.to, t.unsendable = s.openCallback(row.Callback, r)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}
