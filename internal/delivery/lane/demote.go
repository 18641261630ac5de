package lane

// wait puts a lane on a list. If it is one that answers, the cause may be lanes
// that used to answer and now hang, so their attempts are looked for soon.
func (s *Scheduler) wait(l *lane, h health, list *waitlist) {
	list.push(l)
	if h == answering && !s.demoting {
		s.demoting = true
		s.options.Clock.AfterFunc(hangsAfter/4, s.demote)
	}
}

// demote moves the attempts of lanes that have gone silent to the second pool, as far as it has room.
func (s *Scheduler) demote() {
	s.mu.Lock()
	defer s.unlock()
	s.demoting = false
	now := s.options.Clock.Now()
	for _, l := range s.lanes {
		waits := l.sending > 0 || l.filtering != nil
		if !waits || l.health(now, false) == answering {
			continue
		}
		if l.filtering != nil && l.filtering.task.awaitsFilter {
			t := l.filtering.task
			s.moveToHanging(l, &t.memoryPool, memory, t.size())
		}
		for _, t := range l.loaded {
			if t.sending {
				s.moveToHanging(l, &t.socketPool, sockets, 1)
				s.moveToHanging(l, &t.memoryPool, memory, t.size())
			}
		}
		s.freed = append(s.freed, l.account)
	}
	// Silent lanes unload what waits in them, and those that still lack room ask for another look.
	s.advanceAll()
}

func (s *Scheduler) moveToHanging(l *lane, pool *health, r resource, n int) {
	if *pool == answering && s.budget.free(untried, r) > 0 {
		s.budget.take(l, answering, r, -n)
		s.budget.take(l, hanging, r, n)
		*pool = hanging
	}
}
