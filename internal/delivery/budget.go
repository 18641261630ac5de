package delivery

import "github.com/ringback-dev/ringback/internal/config"

// resource is something that all lanes share.
type resource int

const (
	sockets resource = iota
	memory
	readers
	resources
)

// grade is how far a lane is trusted with resources.
type grade int

const (
	// answering lanes have a pool to themselves, which no number of the others can drain.
	answering grade = iota
	// untried lanes get one request to show what they are, from a large part of the other pool.
	untried
	// hanging lanes share a small part of that pool.
	hanging
	grades
)

// usage counts what is taken from each of the two pools.
type usage [2][resources]int

func (u *usage) of(g grade, r resource) *int { return &u[min(g, untried)][r] }

// budget shares the resources by pool, then by account.
type budget struct {
	limits  [grades][resources]int
	used    usage
	waiting [grades][resources]waitlist
}

// share is one account's part of the budget.
type share struct {
	account string
	lanes   map[int64]*lane
	used    usage
	waiting waitlist
}

func newBudget(l config.Limits) budget {
	n, bytes := l.MaxConnections, int(l.MaxDeliveryHeld)
	b := budget{limits: [grades][resources]int{
		answering: {sockets: n, memory: bytes/2 + 1, readers: 4},
		untried:   {sockets: 4 * n, memory: bytes/2 + 1, readers: 2},
		hanging:   {sockets: n/2 + 1, memory: bytes/8 + 1, readers: 1},
	}}
	for g := range grades {
		for r := range resources {
			b.waiting[g][r].bit = 2 << (int(g)*int(resources) + int(r))
		}
	}
	return b
}

func (b *budget) free(g grade, r resource) int { return b.limits[g][r] - *b.used.of(g, r) }

// blocker returns the list on which a lane must wait for a resource, or nil if it may take some.
//
// An account may hold no more than is left free, so however many are greedy,
// there is always some for the next. first is for a lane that has none at all:
// if it answers, it need not wait for the account's other lanes until the pool is down to its last quarter.
func (b *budget) blocker(l *lane, g grade, r resource, first bool) *waitlist {
	free := b.free(g, r)
	exempt := r == readers || first && g == answering && free > b.limits[g][r]/4
	switch {
	case free <= 0 && b.mayOverdraw(l, g, r):
		return nil
	case free <= 0:
		return &b.waiting[g][r]
	case *l.share.used.of(g, r) >= free && !exempt:
		return &l.share.waiting
	}
	return nil
}

// mayOverdraw lets an account that holds no memory have one event's worth of a pool that is used up, until that has
// doubled. An event may be a large part of the pool, so a few accounts with slow receivers or filters could otherwise take it all.
func (b *budget) mayOverdraw(l *lane, g grade, r resource) bool {
	return r == memory && g != hanging && *l.share.used.of(g, r) == 0 && b.free(g, r) > -b.limits[g][r]
}

// take adds n, which is negative to give back.
func (b *budget) take(l *lane, g grade, r resource, n int) {
	*b.used.of(g, r) += n
	*l.share.used.of(g, r) += n
}

// waitlist holds lanes in the order they came, each once.
type waitlist struct {
	lanes []*lane
	bit   uint16 // this list's, in lane.listed
}

func (w *waitlist) push(l *lane) {
	if l.listed&w.bit == 0 {
		l.listed |= w.bit
		w.lanes = append(w.lanes, l)
	}
}

func (w *waitlist) pop() *lane {
	l := w.lanes[0]
	w.lanes[0], w.lanes = nil, w.lanes[1:]
	l.listed &^= w.bit
	return l
}
