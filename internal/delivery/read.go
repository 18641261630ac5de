package delivery

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

const (
	maxReadTasks = 256
	maxReadBytes = 1 << 20
	// A lane that has caught up with other nodes lets their events gather for some times as
	// long as its read took. That is nothing on an idle node, and spares a busy one most reads.
	gatherTimes = 16
	maxGather   = 50 * time.Millisecond
	// rereadAfter is the rest of a lane whose read has failed.
	rereadAfter = time.Second
)

// laneRead is one read of the database for a lane that is behind or has retries due.
type laneRead struct {
	store.LaneRead
	grade grade
	now   store.Instant
	// The most to read of each kind; 0 is none.
	wantInLine, wantRetries int

	// deleted says that the lane's retries are all due, to be abandoned.
	deleted bool

	// Set while it runs: the events whose deliveries the lane has missed, and whether the result is of no use.
	firstMissed, lastMissed int64
	stale                   bool
}

func (d *dispatcher) startRead(l *lane, now time.Time, appetite int) {
	if l.reading != nil || now.Before(l.readAt) {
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
		LaneRead: store.LaneRead{Account: l.share.account, Lane: l.id, From: l.from, Held: slices.Collect(maps.Keys(l.held)), Bytes: min(max(d.budget.free(g, memory), 0)/4+1, maxReadBytes)},
		grade:    g, now: at, wantInLine: inLine, wantRetries: retries, deleted: l.deleted(),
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
		d.s.Log.Error("a lane could not be read and will be tried again", "account", r.Account, "error", err)
	}
	d.mu.Lock()
	defer d.unlock()
	now := d.clock.Now()
	l.reading = nil
	d.budget.take(l, r.grade, readers, -1)
	if err != nil {
		l.readAt = now.Add(rereadAfter)
	}
	if err != nil || r.stale {
		l.fallBehind(0)
		l.retryAt = overdue
	} else {
		d.absorb(l, r, found)
		if l.told && !found.more {
			l.told, l.readAt = false, now.Add(min(gatherTimes*now.Sub(r.now.Time()), maxGather))
		}
	}
	d.unblock(l.share, now)
	d.pump(l, now)
}

func (d *dispatcher) absorb(l *lane, r *laneRead, found laneContents) {
	l.endpoint, l.closed, l.paused = found.endpoint, found.closed, found.paused
	if l.paused {
		l.fallBehind(0) // resuming has it read again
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
		l.behind, l.from = found.more, max(l.from, last+1)
	}
	if r.lastMissed > last {
		l.fallBehind(max(r.firstMissed, last+1))
	}
}
