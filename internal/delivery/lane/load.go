package lane

import (
	"time"

	"github.com/ringback-dev/ringback/internal/store"
)

// load puts a task on one of a lane's queues, with memory from a pool.
func (s *Scheduler) load(l *lane, t *Task, pool health, queue *[]*Task) {
	t.lane = l
	t.memoryPool = pool
	l.loaded[t.seq()] = t
	hasFilter := t.Settings != nil && t.Settings.Filter != ""
	t.awaitsFilter = hasFilter && t.Delivery.Unfiltered && t.Delivery.Last.Number == 0
	if t.awaitsFilter {
		l.unfiltered++
	}
	s.budget.take(l, pool, memory, t.size())
	*queue = append(*queue, t)
}

// unload gives back the memory of a task that is on no queue.
func (s *Scheduler) unload(t *Task) {
	t.lane.endFilterWait(t)
	delete(t.lane.loaded, t.seq())
	s.budget.take(t.lane, t.memoryPool, memory, -t.size())
}

// trim leaves to the database all but the first so many of a lane's waiting tasks.
func (s *Scheduler) trim(l *lane, inLine, retries int) {
	if len(l.inLine) > inLine {
		l.inLine = s.unloadAfter(l, l.inLine, inLine)
	}
	if len(l.retries) > retries {
		l.retries = s.unloadAfter(l, l.retries, retries)
		l.retryAt = Overdue
	}
}

// unloadAfter returns a copy of the tasks that are kept, so that the others can be collected.
func (s *Scheduler) unloadAfter(l *lane, queue []*Task, keep int) []*Task {
	for _, t := range queue[keep:] {
		s.unload(t)
		if t.Delivery.Due == store.InLine {
			l.fallBehind(t.seq())
		}
	}
	s.freed = append(s.freed, l.account)
	if l.reading != nil {
		l.reading.stale = true // it passes over these, since they were loaded when it began
	}
	return append([]*Task(nil), queue[:keep]...)
}

// invalidate has a lane drop what waits in its memory, and all that it knows of the database.
func (s *Scheduler) invalidate(l *lane) {
	s.trim(l, 0, 0)
	l.fallBehind(0)
	l.retryAt = Overdue
	l.readAt = time.Time{}
	l.filterTook = 0
	l.paused = false
	l.closed = ""
	if l.reading != nil {
		l.reading.stale = true
	}
}

// reload has a lane read the database again, after someone has changed its endpoint or its deliveries.
func (s *Scheduler) reload(l *lane) {
	s.invalidate(l)
	l.endBackOff()
	s.advance(l, s.options.Clock.Now())
}
