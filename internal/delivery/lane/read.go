package lane

import (
	"context"
	"maps"
	"math"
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
	// readAgainAfter is the wait of a lane whose read has failed.
	readAgainAfter = time.Second
)

// read is one read of the database, for a lane that is behind or has retries due.
type read struct {
	ReadRequest
	pool  health
	began time.Time

	// firstMissed and lastMissed are the events whose deliveries the lane has missed meanwhile.
	firstMissed, lastMissed int64
	// stale says that the lane has changed meanwhile, so that the result is of no use.
	stale bool
}

// wanted returns how many tasks of each kind the lane should read now.
func (l *lane) wanted(now time.Time, prefetch int) (inLine, retries int) {
	room := func(queue []*Task) int {
		if len(queue) > min(prefetch/2, maxReadTasks/2) {
			return 0
		}
		return min(prefetch-len(queue), maxReadTasks)
	}
	if l.retryAt != 0 && (l.retryAt <= store.Instant(now.UnixNano()) || l.deleted()) {
		retries = room(l.retries)
	}
	// An ordered lane that does not know whether it has a retry reads both kinds at once.
	if l.behind && (!l.awaitsRetry() || l.retryAt == Overdue && retries > 0) {
		inLine = room(l.inLine)
	}
	return inLine, retries
}

func (s *Scheduler) startRead(l *lane, now time.Time, prefetch int) {
	if l.reading != nil || now.Before(l.readAt) {
		return
	}
	inLine, retries := l.wanted(now, prefetch)
	if inLine == 0 && retries == 0 {
		return
	}
	isFirst := len(l.loaded) == 0
	h := l.health(now, isFirst)
	for _, r := range [...]resource{sockets, memory, readers} {
		list := s.budget.blocker(l, h, r, isFirst)
		// Only an answering lane is sure enough of a socket to read ahead of having one.
		if list != nil && (r != sockets || h != answering) {
			s.wait(l, h, list)
			return
		}
	}
	if h == untried {
		inLine = min(inLine, 1)
		retries = min(retries, 1)
	}
	request := ReadRequest{InLine: inLine, Retries: retries, DueBy: store.Instant(now.UnixNano())}
	request.LaneRead = store.LaneRead{
		Account: l.account.id,
		Lane:    l.id,
		From:    l.from,
		Loaded:  slices.Collect(maps.Keys(l.loaded)),
		Bytes:   min(max(s.budget.free(h, memory), 0)/4+1, maxReadBytes),
	}
	if l.deleted() {
		request.DueBy = math.MaxInt64 // its retries are all due, to be abandoned
	}
	if retries > 0 {
		l.retryAt = 0 // the read finds it anew, and outcomes meanwhile add theirs
	}
	l.reading = &read{ReadRequest: request, pool: h, began: now}
	s.budget.take(l, h, readers, 1)
	s.busy.Add(1)
	go s.runRead(l, l.reading)
}

func (s *Scheduler) runRead(l *lane, r *read) {
	defer s.busy.Done()
	found, err := s.backend.Read(context.Background(), r.ReadRequest)
	if err != nil {
		s.options.Log.Error("a lane could not be read and will be tried again", "account", r.Account, "error", err)
	}
	s.mu.Lock()
	defer s.unlock()
	now := s.options.Clock.Now()
	l.reading = nil
	s.budget.take(l, r.pool, readers, -1)
	if err != nil {
		l.readAt = now.Add(readAgainAfter)
	}
	if err != nil || r.stale {
		l.fallBehind(0)
		l.retryAt = Overdue
	} else {
		s.loadContents(l, r, found)
		if l.notified && !found.MoreInLine {
			l.notified = false
			l.readAt = now.Add(min(gatherTimes*now.Sub(r.began), maxGather))
		}
	}
	s.wakeWaiting(l.account, now)
	s.advance(l, now)
}

func (s *Scheduler) loadContents(l *lane, r *read, found Contents) {
	l.settings = found.Settings
	l.closed = found.Closed
	l.paused = found.Paused()
	if l.paused {
		l.fallBehind(0) // resuming has it read again
		return
	}
	var last int64
	for _, t := range found.InLine {
		s.load(l, t, r.pool, &l.inLine)
		last = t.seq()
	}
	for _, t := range found.Retries {
		s.load(l, t, r.pool, &l.retries)
	}
	l.expectRetry(found.NextRetry)
	if r.InLine > 0 {
		l.behind = found.MoreInLine
		l.from = max(l.from, last+1)
	}
	if r.lastMissed > last {
		l.fallBehind(max(r.firstMissed, last+1))
	}
}
