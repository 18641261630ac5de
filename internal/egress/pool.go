package egress

import (
	"container/list"
	"slices"
	"sync"
	"time"
)

const (
	// idleTimeout is under the minute after which many load balancers hang up.
	idleTimeout = 50 * time.Second
)

// A route is what two requests must have in common to share a connection.
type route struct {
	target   target
	identity fingerprint
}

// pool holds idle connections, with no goroutine for any of them. When it is
// full, the one idle for longest makes room.
type pool struct {
	limit int

	mu      sync.Mutex
	byRoute map[route][]*conn // oldest first
	byAge   list.List         // of *conn, oldest first
	sweeper *time.Timer       // nil while none is due
	closed  bool
}

func newPool(limit int) *pool {
	return &pool{limit: limit, byRoute: map[route][]*conn{}}
}

// get returns the route's newest idle connection, so that spare ones age out.
func (p *pool) get(r route) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.byRoute[r]
	if len(idle) == 0 {
		return nil
	}
	return p.remove(r, len(idle)-1)
}

func (p *pool) put(c *conn) {
	if surplus := p.add(c); surplus != nil {
		surplus.close()
	}
}

func (p *pool) add(c *conn) (surplus *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return c
	}
	c.idleSince = time.Now()
	c.place = p.byAge.PushBack(c)
	p.byRoute[c.route] = append(p.byRoute[c.route], c)
	if p.sweeper == nil {
		p.sweeper = time.AfterFunc(idleTimeout, p.sweep)
	}
	if p.byAge.Len() > p.limit {
		return p.remove(p.oldest().route, 0)
	}
	return nil
}

func (p *pool) oldest() *conn {
	if front := p.byAge.Front(); front != nil {
		return front.Value.(*conn)
	}
	return nil
}

func (p *pool) remove(r route, i int) *conn {
	idle := p.byRoute[r]
	c := idle[i]
	p.byAge.Remove(c.place)
	if len(idle) == 1 {
		delete(p.byRoute, r)
	} else {
		p.byRoute[r] = slices.Delete(idle, i, i+1)
	}
	return c
}

// sweep closes the connections that have been idle too long, or all of them
// once the pool is closed.
func (p *pool) sweep() {
	var expired []*conn
	p.mu.Lock()
	if p.sweeper != nil {
		p.sweeper.Stop()
		p.sweeper = nil
	}
	for c := p.oldest(); c != nil; c = p.oldest() {
		if left := idleTimeout - time.Since(c.idleSince); left > 0 && !p.closed {
			p.sweeper = time.AfterFunc(max(left, time.Second), p.sweep)
			break
		}
		expired = append(expired, p.remove(c.route, 0))
	}
	p.mu.Unlock()
	for _, c := range expired {
		c.close()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.sweep()
}
