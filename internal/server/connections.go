package server

import (
	"container/list"
	"sync"
	"time"
)

// newcomerGrace is how long a connection has to show a key before it counts as slow.
const newcomerGrace = time.Second

// connections limits clients' connections to --max-client-connections, and their headers to a budget of memory.
// It makes room by closing one, since to refuse new ones would let any caller lock out all others.
// It cannot go by address, because behind a proxy all callers have one.
type connections struct {
	limit, maxHeaderBytes int

	mu   sync.Mutex
	open map[*conn]struct{}
	// unclaimed has the connections with no admitted request: idle, slow, refused or new. The one that has been so longest is first.
	unclaimed list.List
	// headerBytes is used by the open connections, and closingBytes by those whose goroutines have yet to notice that they are closed.
	headerBytes, closingBytes int
	// heavy has the open connections whose headers take more than their share of the budget.
	heavy map[*conn]struct{}
	// drained is closed when closingBytes is low again. It is nil unless somebody waits for that.
	drained chan struct{}
}

// usage is what [connections] knows of one, under its lock.
type usage struct {
	// place is in the list of the unclaimed, or nil. account is then whose request it serves, or "" for the operator's.
	place   *list.Element
	account string
	// since is when its present request, or its wait for one, began.
	since       time.Time
	idle        bool
	headerBytes int
}

func newConnections(limit int) *connections {
	return &connections{
		limit:          limit,
		maxHeaderBytes: max(minHeaderBytes, limit*headerBytesEach),
		open:           map[*conn]struct{}{},
		heavy:          map[*conn]struct{}{},
	}
}

// add counts a new connection, and returns one that must be closed to make room, or nil. That may be the new one itself.
func (cs *connections) add(c *conn) (surplus *conn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.open) >= cs.limit {
		surplus = cs.leastNeeded()
		if surplus == nil {
			return c
		}
		cs.forget(surplus)
	}
	cs.open[c] = struct{}{}
	c.place = cs.unclaimed.PushBack(c)
	c.since = time.Now()
	return surplus
}

// leastNeeded prefers an idle or slow connection. If there are only newcomers, it takes from
// them or from the account with the most requests, whichever has more. It never takes the operator's.
func (cs *connections) leastNeeded() *conn {
	var oldest *conn
	if cs.unclaimed.Len() > 0 {
		oldest = cs.unclaimed.Front().Value.(*conn)
		if oldest.idle || time.Since(oldest.since) > newcomerGrace || cs.unclaimed.Len() > cs.limit/2 {
			return oldest
		}
	}
	counts := map[string]int{}
	greediest := ""
	first := map[string]*conn{}
	for c := range cs.open {
		if c.idle {
			return c
		}
		if c.account == "" {
			continue
		}
		counts[c.account]++
		if first[c.account] == nil || c.since.Before(first[c.account].since) {
			first[c.account] = c
		}
		if counts[c.account] > counts[greediest] {
			greediest = c.account
		}
	}
	if counts[greediest] > max(cs.unclaimed.Len(), 1) {
		return first[greediest]
	}
	return oldest
}

func (cs *connections) remove(c *conn) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.forget(c)
}

func (cs *connections) forget(c *conn) {
	if !cs.isOpen(c) {
		return
	}
	delete(cs.open, c)
	delete(cs.heavy, c)
	cs.unlist(c)
	cs.headerBytes -= c.headerBytes
	cs.closingBytes += c.headerBytes
}

func (cs *connections) isOpen(c *conn) bool {
	_, open := cs.open[c]
	return open
}

func (cs *connections) unlist(c *conn) {
	if c.place != nil {
		cs.unclaimed.Remove(c.place)
		c.place = nil
	}
}

// claim marks a connection as serving an admitted request.
func (cs *connections) claim(c *conn, account string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.unlist(c)
	c.account = account
}

// unclaim puts a connection last among the unclaimed.
func (cs *connections) unclaim(c *conn, idle bool) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if !cs.isOpen(c) {
		return
	}
	cs.unlist(c)
	c.place = cs.unclaimed.PushBack(c)
	c.account = ""
	c.since = time.Now()
	c.idle = idle
}
