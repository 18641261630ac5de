package lane

import "time"

// advance moves a lane on as far as it can go now, and arranges for what it then waits for.
// Every change to a lane ends with it.
func (s *Scheduler) advance(l *lane, now time.Time) {
	switch {
	case s.lanes[l.id] != l:
		return
	case s.ownershipOf(l.id) == releasing:
		s.release(l)
		return
	case !s.running || s.leaseExpired():
		return
	}
	s.startAttempts(l, now)
	prefetch := l.prefetch(now)
	if l.awaitsRetry() {
		s.trim(l, 0, prefetch)
	} else {
		s.trim(l, prefetch, prefetch)
	}
	s.startFilter(l, now)
	s.startRead(l, now, prefetch)
	if l.idle() {
		s.removeLane(l)
		return
	}
	var wake time.Time
	for _, at := range [...]time.Time{l.backOffUntil, l.readAt, l.retryAt.Time(), l.allowedAt(now)} {
		if at.After(now) && (wake.IsZero() || at.Before(wake)) {
			wake = at
		}
	}
	s.wakeAt(l, now, wake)
}

func (s *Scheduler) advanceAll() {
	for _, l := range s.lanes {
		s.advance(l, s.options.Clock.Now())
	}
}

// startAttempts starts all that may start. A closed lane's deliveries need no socket, and wait for nothing.
func (s *Scheduler) startAttempts(l *lane, now time.Time) {
	for l.closed != "" || l.sending < l.window && !now.Before(l.backOffUntil) {
		queue, index := l.next()
		if queue == nil {
			return
		}
		why := l.whyUnsent((*queue)[index])
		if why != "" {
			t := l.dequeue(queue, index)
			t.abandon(why)
			s.recordUnsent(t)
			continue
		}
		isFirst := l.sending == 0
		h := l.health(now, isFirst)
		list := s.budget.blocker(l, h, sockets, isFirst)
		if list != nil {
			s.wait(l, h, list)
			return
		}
		limiter := l.limiter()
		if limiter != nil && !limiter.AllowN(now, 1) {
			return
		}
		t := l.begin(queue, index, now)
		t.socketPool = h
		s.budget.take(l, h, sockets, 1)
		s.busy.Add(1)
		s.started = append(s.started, t)
	}
}

// whyUnsent says why a task is abandoned without an attempt, or is "".
func (l *lane) whyUnsent(t *Task) string {
	if t.Unsendable != nil {
		return "not sent: its callback cannot be read: " + t.Unsendable.Error()
	}
	return l.closed
}

func (s *Scheduler) recordUnsent(t *Task) {
	s.busy.Add(1)
	s.backend.Record(t)
}

// maxSleep bounds how late a lane can be when the wall clock is set forward.
const maxSleep = time.Minute

func (s *Scheduler) wakeAt(l *lane, now, at time.Time) {
	wakesInTime := !l.timerAt.IsZero() && !at.Before(l.timerAt)
	if at.IsZero() || wakesInTime {
		return
	}
	sleep := min(at.Sub(now), maxSleep)
	l.timerAt = now.Add(sleep)
	if l.timer != nil {
		l.timer.Reset(sleep)
		return
	}
	l.timer = s.options.Clock.AfterFunc(sleep, func() {
		s.mu.Lock()
		defer s.unlock()
		l.timerAt = time.Time{}
		s.advance(l, s.options.Clock.Now())
	})
}

// wakeWaiting serves the lanes that wait for what one of an account's lanes has just given back.
func (s *Scheduler) wakeWaiting(a *account, now time.Time) {
	for h := range healths {
		for r := range resources {
			list := &s.budget.waiting[h][r]
			for len(list.lanes) > 0 && s.budget.free(h, r) > 0 {
				s.advance(list.pop(), now)
			}
		}
	}
	for waiting := len(a.waiting.lanes); waiting > 0; waiting-- {
		s.advance(a.waiting.pop(), now)
		if len(a.waiting.lanes) >= waiting {
			break // the lane is back on the list, so the account has no more room
		}
	}
}
