// Package fair owns the rule by which accounts share a scarce resource: none may use more than it leaves free.
package fair

import (
	"context"
	"slices"
	"sync"
)

// Pool shares some units, such as bytes or connections, among owners.
// However many owners are greedy, each leaves a part for the next.
type Pool struct {
	mu         sync.Mutex
	size, used int64
	taken      map[string]int64
	// queues are the owners that wait, in the order in which they are served.
	queues []*queue
}

// queue is one owner's requests, first come first served.
type queue struct {
	owner    string
	requests []*request
}

type request struct {
	units   int64
	granted chan struct{}
}

// NewPool returns a pool of size units.
func NewPool(size int64) *Pool {
	return &Pool{size: size, taken: map[string]int64{}}
}

// allows reports whether an owner may have more. The last unit goes to an owner that has none,
// and a request for an unused pool always passes, so that none is too large ever to be served.
func (p *Pool) allows(owner string, units int64) bool {
	leftFree := p.size - p.used - units
	return p.used == 0 || p.taken[owner]+units <= leftFree+1
}

func (p *Pool) grant(owner string, units int64) {
	p.used += units
	p.taken[owner] += units
}

func (p *Pool) queueOf(owner string) int {
	return slices.IndexFunc(p.queues, func(q *queue) bool { return q.owner == owner })
}

// TryTake takes units if the owner may have them now.
func (p *Pool) TryTake(owner string, units int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.allows(owner, units) {
		return false
	}
	p.grant(owner, units)
	return true
}

// Take waits until the owner may have the units, or ctx ends.
// Take all that a piece of work needs at once: two that each kept a part could wait on each other for ever.
func (p *Pool) Take(ctx context.Context, owner string, units int64) error {
	r := p.takeOrQueue(owner, units)
	if r == nil {
		return nil
	}
	select {
	case <-r.granted:
		return nil
	case <-ctx.Done():
		p.withdraw(owner, r)
		return context.Cause(ctx)
	}
}

// takeOrQueue returns nil if it has taken the units.
func (p *Pool) takeOrQueue(owner string, units int64) *request {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := p.queueOf(owner)
	if i < 0 && p.allows(owner, units) {
		p.grant(owner, units)
		return nil
	}
	if i < 0 {
		i = len(p.queues)
		p.queues = append(p.queues, &queue{owner: owner})
	}
	r := &request{units: units, granted: make(chan struct{})}
	p.queues[i].requests = append(p.queues[i].requests, r)
	return r
}

func (p *Pool) withdraw(owner string, r *request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-r.granted:
		p.release(owner, r.units)
	default:
		i := p.queueOf(owner)
		q := p.queues[i]
		q.requests = slices.DeleteFunc(q.requests, func(other *request) bool { return other == r })
		if len(q.requests) == 0 {
			p.queues = slices.Delete(p.queues, i, i+1)
		}
	}
	p.serve()
}

// Give returns units that an owner has taken.
func (p *Pool) Give(owner string, units int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(owner, units)
	p.serve()
}

func (p *Pool) release(owner string, units int64) {
	p.used -= units
	p.taken[owner] -= units
	if p.taken[owner] == 0 {
		delete(p.taken, owner)
	}
}

// serve grants what it can. An owner that is served goes to the back, so owners take turns.
func (p *Pool) serve() {
	for i := 0; i < len(p.queues); {
		q := p.queues[i]
		first := q.requests[0]
		if !p.allows(q.owner, first.units) {
			i++
			continue
		}
		p.grant(q.owner, first.units)
		close(first.granted)
		q.requests = q.requests[1:]
		p.queues = slices.Delete(p.queues, i, i+1)
		if len(q.requests) > 0 {
			p.queues = append(p.queues, q)
		}
	}
}
