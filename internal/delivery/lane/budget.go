package lane

import "github.com/ringback-dev/ringback/internal/store"

// resource is something that all lanes share.
type resource int

const (
	sockets resource = iota
	memory
	readers
	resources
)

// health says which pool a lane takes resources from, and how much of it.
type health int

const (
	// answering lanes have a pool to themselves, which no number of the others can drain.
	answering health = iota
	// untried lanes get one attempt to show what they are, from all of the second pool.
	untried
	// hanging lanes may take from the second pool only while little of it is in use.
	hanging
	healths
)

// usage counts what is taken from each of the two pools.
type usage [2][resources]int

func (u *usage) of(h health, r resource) *int { return &u[min(h, untried)][r] }

// budget shares the resources by pool, then by account.
type budget struct {
	limits  [healths][resources]int
	used    usage
	waiting [healths][resources]waitlist
}

// account is one account's lanes and its part of the budget.
type account struct {
	id      string
	lanes   map[store.LaneID]*lane
	used    usage
	waiting waitlist
}

func newAccount(id string) *account {
	return &account{id: id, lanes: map[store.LaneID]*lane{}, waiting: waitlist{bit: 1}}
}

func newBudget(connections, bytes int) budget {
	b := budget{limits: [healths][resources]int{
		answering: {sockets: connections, memory: bytes/2 + 1, readers: 4},
		untried:   {sockets: 4 * connections, memory: bytes/2 + 1, readers: 2},
		hanging:   {sockets: connections/2 + 1, memory: bytes/8 + 1, readers: 1},
	}}
	for h := range healths {
		for r := range resources {
			b.waiting[h][r].bit = 2 << (int(h)*int(resources) + int(r))
		}
	}
	return b
}

func (b *budget) free(h health, r resource) int { return b.limits[h][r] - *b.used.of(h, r) }

// blocker returns the list on which a lane must wait for a resource, or nil if it may take some.
//
// An account may use no more than is left free, so however many are greedy, there is always some for the next.
// isFirst is for a lane that has none at all. If it answers, it need not wait for the account's
// other lanes until the pool is down to its last quarter.
func (b *budget) blocker(l *lane, h health, r resource, isFirst bool) *waitlist {
	free := b.free(h, r)
	exempt := r == readers || isFirst && h == answering && free > b.limits[h][r]/4
	switch {
	case free <= 0 && b.mayOverdraw(l, h, r):
		return nil
	case free <= 0:
		return &b.waiting[h][r]
	case *l.account.used.of(h, r) >= free && !exempt:
		return &l.account.waiting
	}
	return nil
}

// mayOverdraw lets an account that uses no memory have one event's worth of a pool that is used up, until that has
// doubled. An event may be a large part of the pool, so a few accounts with slow receivers or filters could otherwise take it all.
func (b *budget) mayOverdraw(l *lane, h health, r resource) bool {
	return r == memory && h != hanging && *l.account.used.of(h, r) == 0 && b.free(h, r) > -b.limits[h][r]
}

// take adds n, which is negative to give back.
func (b *budget) take(l *lane, h health, r resource, n int) {
	*b.used.of(h, r) += n
	*l.account.used.of(h, r) += n
}

// waitlist has lanes in the order they came, each once.
type waitlist struct {
	lanes []*lane
	bit   uint16 // this list's, in lane.waitlists
}

func (w *waitlist) push(l *lane) {
	if l.waitlists&w.bit == 0 {
		l.waitlists |= w.bit
		w.lanes = append(w.lanes, l)
	}
}

func (w *waitlist) pop() *lane {
	l := w.lanes[0]
	w.lanes[0] = nil
	w.lanes = w.lanes[1:]
	l.waitlists &^= w.bit
	return l
}
