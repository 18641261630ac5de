package delivery

import (
	"sync"

	"github.com/ringback-dev/ringback/internal/delivery/lane"
)

// outcomeQueue gathers tasks, so that all whose attempts end during one commit are one write of the next.
type outcomeQueue struct {
	mu              sync.Mutex
	tasks, timedOut []*lane.Task
	arrived         chan struct{}
}

// Thousands of requests that began together time out together. Their outcomes
// are in no hurry, and go a few to a write, so as not to delay other writes.
const timeoutsPerWrite = 8

func (q *outcomeQueue) add(t *lane.Task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tasks)+len(q.timedOut) == 0 {
		q.announce()
	}
	if t.TimedOut {
		q.timedOut = append(q.timedOut, t)
	} else {
		q.tasks = append(q.tasks, t)
	}
}

func (q *outcomeQueue) take() []*lane.Task {
	q.mu.Lock()
	defer q.mu.Unlock()
	tasks := q.tasks
	q.tasks = nil
	// The timeouts' share grows with the others, or a busy server would never catch up with them.
	n := min(len(q.timedOut), max(timeoutsPerWrite, len(tasks)))
	tasks = append(tasks, q.timedOut[:n]...)
	clear(q.timedOut[:n])
	q.timedOut = q.timedOut[n:]
	if len(q.timedOut) > 0 {
		q.announce()
	}
	return tasks
}

func (q *outcomeQueue) announce() {
	select {
	case q.arrived <- struct{}{}:
	default:
	}
}
