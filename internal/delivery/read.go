package delivery

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/seal"
	"github.com/ringback-dev/ringback/internal/store"
)

const (
	maxReadTasks = 256
	maxReadBytes = 1 << 20
	// rereadAfter is the rest of a lane whose read has failed.
	rereadAfter = time.Second
)

// laneRead is one read of the database for a lane that is behind or has retries due.
type laneRead struct {
	store.LaneRead
	account string
	grade   grade
	now     store.Instant
	// The most to read of each kind; 0 is none.
	wantInLine, wantRetries int

	// Set while it runs: missed is the last event whose hand-off the lane
	// declined, and stale says that the result is of no use.
	missed int64
	stale  bool
}

// laneContents is what a read found.
type laneContents struct {
	endpoint        *endpoint
	closed          string
	paused          bool
	inLine, retries []*task
	more            bool
	retryAt         store.Instant
}

func (d *dispatcher) startRead(l *lane, now time.Time, appetite int) {
	if l.reading != nil {
		return
	}
	want := func(queue []*task) int {
		if len(queue) > min(appetite/2, maxReadTasks/2) {
			return 0
		}
		return min(appetite-len(queue), maxReadTasks)
	}
	var inLine, retries int
	at := store.Instant(now.UnixNano())
	if l.retryAt != 0 && (l.retryAt <= at || l.deleted()) {
		retries = want(l.retries)
	}
	if l.behind && (!l.awaitsRetry() || l.retryAt == overdue && retries > 0) {
		inLine = want(l.inLine)
	}
	if inLine == 0 && retries == 0 {
		return
	}
	first := len(l.held) == 0
	g := l.grade(now, first)
	for _, r := range [...]resource{sockets, memory, readers} {
		// Only an answering lane is sure enough of a socket to read ahead of having one.
		if list := d.budget.blocker(l, g, r, first); list != nil && (r != sockets || g != answering) {
			d.wait(l, g, list)
			return
		}
	}
	if g == untried {
		inLine, retries = min(inLine, 1), min(retries, 1)
	}
	l.reading = &laneRead{
		LaneRead: store.LaneRead{Lane: l.id, Held: slices.Collect(maps.Keys(l.held)), Bytes: min(d.budget.free(g, memory)/4+1, maxReadBytes)},
		account:  l.share.account, grade: g, now: at, wantInLine: inLine, wantRetries: retries,
	}
	if retries > 0 {
		l.retryAt = 0 // the read finds it anew, and outcomes meanwhile add theirs
	}
	d.budget.take(l, g, readers, 1)
	d.busy.Add(1)
	go d.read(l, l.reading)
}

func (d *dispatcher) read(l *lane, r *laneRead) {
	defer d.busy.Done()
	found, err := d.s.readLane(context.Background(), r)
	if err != nil {
		d.s.Log.Error("a lane could not be read and will be tried again", "account", r.account, "error", err)
		time.Sleep(rereadAfter)
	}
	d.mu.Lock()
	defer d.unlock()
	now := d.clock.Now()
	l.reading = nil
	d.budget.take(l, r.grade, readers, -1)
	if err != nil || r.stale {
		l.behind, l.retryAt = true, overdue
	} else {
		d.absorb(l, r, found)
	}
	d.unblock(l.share, now)
	d.pump(l, now)
}

func (d *dispatcher) absorb(l *lane, r *laneRead, found laneContents) {
	l.endpoint, l.closed, l.paused = found.endpoint, found.closed, found.paused
	if l.paused {
		l.behind = true // resuming has it read again
		return
	}
	last := int64(0)
	for _, t := range found.inLine {
		d.hold(l, t, r.grade, &l.inLine)
		last = t.Event
	}
	for _, t := range found.retries {
		d.hold(l, t, r.grade, &l.retries)
	}
	l.expectRetry(found.retryAt)
	if r.wantInLine > 0 {
		l.behind = found.more
	}
	l.behind = l.behind || r.missed > last
}

func (s *Service) readLane(ctx context.Context, r *laneRead) (c laneContents, err error) {
	routes, err := s.currentRoutes(ctx, r.account)
	if routes == nil {
		return c, err // the account's deliveries are being deleted with it
	}
	dueBy := r.now
	if r.Lane > 0 {
		switch c.endpoint = routes.endpoint(r.Lane); {
		case c.endpoint == nil:
			c.closed, dueBy = "not sent: the endpoint was deleted", math.MaxInt64
		case c.endpoint.disabledReason != "":
			c.closed = "not sent: the endpoint was disabled; enable it and recover"
		case c.endpoint.paused:
			c.paused = true
			return c, nil
		}
	}
	bounds := r.LaneRead
	if bounds.Limit = r.wantInLine; bounds.Limit > 0 {
		page, err := s.Store.InLine(ctx, bounds)
		if err != nil {
			return c, err
		}
		c.more = page.More
		if c.inLine, err = s.tasks(page.Rows, routes, c.endpoint); err != nil {
			return c, err
		}
	}
	if bounds.Limit = r.wantRetries; bounds.Limit == 0 {
		return c, nil
	}
	page, err := s.Store.DueRetries(ctx, bounds, dueBy)
	if err != nil {
		return c, err
	}
	if c.retries, err = s.tasks(page.Rows, routes, c.endpoint); err != nil || page.More {
		c.retryAt = overdue
		return c, err
	}
	held := slices.Clip(r.Held)
	for _, t := range c.retries {
		held = append(held, t.Event)
	}
	c.retryAt, err = s.Store.NextRetry(ctx, r.Lane, held)
	return c, err
}

func (s *Service) tasks(rows []*store.Due, r *routes, e *endpoint) ([]*task, error) {
	tasks := make([]*task, len(rows))
	for i, row := range rows {
		t := &task{Delivery: row.Delivery, event: &row.Of, contract: s.Contracts.Pinned(row.Contract), endpoint: e}
		if e != nil {
			t.to = &e.destination
		} else if row.Callback != nil {
			cb, err := seal.Open[Callback](s.Box, row.Callback)
			if err != nil {
				return nil, err
			}
			if t.to, err = cb.destination(r); err != nil {
				return nil, err
			}
		}
		tasks[i] = t
	}
	return tasks, nil
}
