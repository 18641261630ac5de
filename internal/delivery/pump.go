package delivery

import (
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

func (d *dispatcher) hold(l *lane, t *task, g grade, queue *[]*task) {
	t.lane, t.heldAs = l, g
	l.held[t.Event] = t
	t.awaitsFilter = t.Unfiltered && t.Last.Number == 0 && t.endpoint != nil && t.endpoint.filter != ""
	if t.awaitsFilter {
		l.unfiltered++
	}
	d.budget.take(l, g, memory, t.size())
	*queue = append(*queue, t)
}

func (d *dispatcher) release(t *task) {
	t.lane.endFilterWait(t)
	delete(t.lane.held, t.Event)
	d.budget.take(t.lane, t.heldAs, memory, -t.size())
}

// shed leaves to the database all but the first so many of a lane's waiting deliveries.
func (d *dispatcher) shed(l *lane, inLine, retries int) {
	cut := func(queue *[]*task, keep int) bool {
		if len(*queue) <= keep {
			return false
		}
		for _, t := range (*queue)[keep:] {
			if d.release(t); t.Due == store.InLine {
				l.fallBehind(t.Event)
			}
		}
		*queue = append([]*task(nil), (*queue)[:keep]...)
		d.relieved = append(d.relieved, l.share)
		if l.reading != nil {
			l.reading.stale = true // it passed over these
		}
		return true
	}
	cut(&l.inLine, inLine)
	if cut(&l.retries, retries) {
		l.retryAt = overdue
	}
}

// pump moves a lane on as far as it can go now, and arranges for what it then waits for.
func (d *dispatcher) pump(l *lane, now time.Time) {
	switch {
	case d.lanes[l.id] != l:
		return
	case d.tenureOf(l.id) == yielding:
		d.yield(l)
		return
	case !d.running || d.lapsed():
		return
	}
	d.startAttempts(l, now)
	appetite := l.appetite(now)
	if l.awaitsRetry() {
		d.shed(l, 0, appetite)
	} else {
		d.shed(l, appetite, appetite)
	}
	d.startFilter(l, now)
	d.startRead(l, now, appetite)
	if l.idle() {
		d.retire(l)
		return
	}
	var wake time.Time
	for _, at := range [...]time.Time{l.restUntil, l.readAt, l.retryAt.Time(), l.allowedAt(now)} {
		if at.After(now) && (wake.IsZero() || at.Before(wake)) {
			wake = at
		}
	}
	d.wakeAt(l, now, wake)
}

// startAttempts starts all that may start.
func (d *dispatcher) startAttempts(l *lane, now time.Time) {
	for l.closed != "" || l.sending < l.window && !now.Before(l.restUntil) {
		queue, index := l.next()
		if queue == nil {
			break
		}
		if why := l.whyUnsent((*queue)[index]); why != "" {
			t := l.remove(queue, index)
			t.abandon(why)
			d.busy.Add(1)
			d.recorder.add(t, false)
			continue
		}
		g := l.grade(now, l.sending == 0)
		if list := d.budget.blocker(l, g, sockets, l.sending == 0); list != nil {
			d.wait(l, g, list)
			break
		}
		if e := l.endpoint; e != nil && e.limiter != nil && !e.limiter.AllowN(now, 1) {
			break
		}
		t := l.begin(queue, index)
		if l.sending++; l.sending == 1 {
			l.heard = now
		}
		t.sentAs, t.sentAt = g, now
		d.budget.take(l, g, sockets, 1)
		d.busy.Add(1)
		d.started = append(d.started, t)
	}
}

// whyUnsent says why a delivery is abandoned without an attempt, or is "".
func (l *lane) whyUnsent(t *task) string {
	if t.unsendable != nil {
		return "not sent: its callback cannot be read: " + t.unsendable.Error()
	}
	return l.closed
}

// maxSleep bounds how late a lane can be when the wall clock is set forward.
const maxSleep = time.Minute

func (d *dispatcher) wakeAt(l *lane, now, at time.Time) {
	if at.IsZero() || !l.timerAt.IsZero() && !at.Before(l.timerAt) {
		return
	}
	sleep := min(at.Sub(now), maxSleep)
	if l.timerAt = now.Add(sleep); l.timer != nil {
		l.timer.Reset(sleep)
		return
	}
	l.timer = d.clock.AfterFunc(sleep, func() {
		d.mu.Lock()
		defer d.unlock()
		l.timerAt = time.Time{}
		d.pump(l, d.clock.Now())
	})
}

// unblock serves the lanes that wait for what an account's lane has just given back.
func (d *dispatcher) unblock(sh *share, now time.Time) {
	for g := range grades {
		for r := range resources {
			for list := &d.budget.waiting[g][r]; len(list.lanes) > 0 && d.budget.free(g, r) > 0; {
				d.pump(list.pop(), now)
			}
		}
	}
	// A lane that goes back on the list shows that the account has no more room.
	for n := len(sh.waiting.lanes); n > 0; n-- {
		if d.pump(sh.waiting.pop(), now); len(sh.waiting.lanes) >= n {
			break
		}
	}
}
