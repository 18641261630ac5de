package lane

import (
	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/store"
)

// Notify takes in a change to the database that did not come through [Scheduler.Add].
func (s *Scheduler) Notify(n cluster.Notice) {
	s.mu.Lock()
	defer s.unlock()
	switch {
	case n == cluster.Notice{}:
		s.resync()
	case n.Lane == store.NoLane:
		s.reloadAccount(n.Account)
	case !s.sends(n.Lane):
	case n.From == 0:
		s.reload(s.lane(n.Lane, n.Account))
	default:
		l := s.lane(n.Lane, n.Account)
		l.notified = true
		l.miss(n.From, n.To)
		s.advance(l, s.options.Clock.Now())
	}
}

func (s *Scheduler) reloadAccount(id string) {
	a := s.accounts[id]
	if a == nil {
		return
	}
	for _, l := range a.lanes {
		// A customer may have thousands of callback lanes that only wait for a retry, and this runs in the writer.
		if l.id.IsEndpoint() || len(l.loaded) > 0 || l.reading != nil {
			s.reload(l)
		}
	}
}

// resync has every partition acquired anew, since notices may have been missed.
func (s *Scheduler) resync() {
	s.resyncs++
	for p, o := range s.ownerships {
		if o == owned {
			s.ownerships[p] = acquiring
		}
	}
	for _, l := range s.lanes {
		s.invalidate(l)
		s.advance(l, s.options.Clock.Now())
	}
	s.options.PartitionsChanged()
}
