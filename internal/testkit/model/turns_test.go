package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// queue is one in which jobs wait. Background work may let several accounts' jobs in at once, in any order,
// so the model keeps every order of turns that could be the server's, and drops those that an answer rules out.
type queue struct {
	name string
	// orders each list the accounts that have jobs in line, the next first.
	orders [][]*account
	// taken counts the jobs that each has started in its present turn.
	taken map[*account]int64
	// joined is how many at the end of the orders have come in the present round of background work.
	joined int
}

func newQueue(name string) *queue {
	return &queue{name: name, orders: [][]*account{nil}, taken: map[*account]int64{}}
}

func (j *job) inLine() bool { return !j.deleted && j.in(wire.JobQueued) && j.runAt.IsZero() }

// line returns an account's jobs in a queue, in the order in which they start.
func (w *world) line(q *queue, a *account) []*job {
	line := where(w.jobs, func(j *job) bool { return j.of == a && j.queue() == q && j.inLine() })
	slices.SortFunc(line, func(x, y *job) int {
		return cmp.Or(cmp.Compare(y.priority, x.priority), cmp.Compare(x.ticket, y.ticket))
	})
	return line
}

func (w *world) room(a *account) int {
	if a.maxRunning == 0 {
		return len(w.jobs)
	}
	return a.maxRunning - len(where(w.jobs, func(j *job) bool { return j.of == a && j.lease != nil }))
}

// updateTurns gives an account that has come into line the last turn, and drops one that has left.
func (w *world) updateTurns() {
	for _, q := range w.queues {
		for _, a := range w.accounts {
			waits := len(w.line(q, a)) > 0
			listed := slices.Contains(q.orders[0], a)
			switch {
			case waits && !listed:
				q.join(a)
			case listed && !waits:
				q.drop(a)
			}
		}
		q.joined = 0
	}
}

func (q *queue) join(a *account) {
	var orders [][]*account
	for _, order := range q.orders {
		for at := len(order) - q.joined; at <= len(order); at++ {
			orders = append(orders, slices.Insert(slices.Clone(order), at, a))
		}
	}
	q.orders = orders
	q.joined++
	q.taken[a] = 0
}

func (q *queue) drop(a *account) {
	var orders [][]*account
	for _, order := range q.orders {
		order = where(order, func(o *account) bool { return o != a })
		if !slices.ContainsFunc(orders, func(o []*account) bool { return slices.Equal(o, order) }) {
			orders = append(orders, order)
		}
	}
	q.orders = orders
}

// start counts a job against its account's turn, and returns the order after it.
func start(order []*account, taken map[*account]int64, a *account) []*account {
	taken[a]++
	if taken[a] < a.weight {
		return order
	}
	taken[a] = 0
	return append(where(order, func(o *account) bool { return o != a }), a)
}

// claimOrder plays all claims that a queue allows, one by one, with no job coming or ending.
func (w *world) claimOrder(q *queue, order []*account) (jobs []*job) {
	taken := maps.Clone(q.taken)
	startable := map[*account][]*job{}
	for _, a := range order {
		line := w.line(q, a)
		startable[a] = line[:min(len(line), max(w.room(a), 0))]
	}
	for {
		next := slices.IndexFunc(order, func(a *account) bool { return len(startable[a]) > 0 })
		if next < 0 {
			return jobs
		}
		a := order[next]
		jobs = append(jobs, startable[a][0])
		startable[a] = startable[a][1:]
		order = start(order, taken, a)
	}
}

// placesDiffer compares what the server says of a queue's jobs with the order of claims.
func (w *world) placesDiffer(q *queue, shown map[string]wire.Job) (problem string) {
	queued := where(w.jobs, func(j *job) bool { return j.in(wire.JobQueued) && j.queue() == q })
	fitting := where(q.orders, func(order []*account) bool {
		claims := w.claimOrder(q, order)
		for _, j := range queued {
			got := shown[j.id]
			want := wire.Job{QueuePosition: got.QueuePosition}
			at := slices.Index(claims, j)
			switch {
			case at >= 0:
				want.QueuePosition = new(int64(at + 1))
				want.WaitingFor = wire.WaitTurn
			case j.inLine():
				want.WaitingFor = wire.WaitMaxRunning
			case j.runs > 0:
				want.WaitingFor = wire.WaitRetry
			default:
				want.WaitingFor = wire.WaitRunAt
			}
			if got.WaitingFor == wire.WaitWorker {
				got.WaitingFor = wire.WaitTurn
			}
			found := differs("the place of "+j.id, []any{*got.QueuePosition, *got.QueueTotal, got.WaitingFor}, []any{*want.QueuePosition, len(queued), want.WaitingFor})
			if found != "" {
				problem = found
				return false
			}
		}
		return true
	})
	if len(fitting) == 0 {
		return problem
	}
	q.orders = fitting
	return ""
}

func (w *world) claim() {
	q := pick(w, w.queues[0], w.queues[0], w.queues[1])
	most := pick(w, 1, 1, 3)
	claims := servertest.Decode[wire.List[wire.Claim]](w.admin().Do("POST /v1/queues/"+q.name+"/claim", fmt.Sprintf(`{"max":%d}`, most))).Data
	w.equal("jobs claimed", len(claims), min(len(w.claimOrder(q, q.orders[0])), most))
	for _, c := range claims {
		// The positions have left only the orders in which the same job is next.
		j := w.claimOrder(q, q.orders[0])[0]
		w.equal("the job claimed", c.Job.ID, j.id)
		taken := q.taken
		for i, order := range q.orders {
			taken = maps.Clone(q.taken)
			q.orders[i] = start(order, taken, j.of)
		}
		q.taken = taken
		j.lease = &lease{token: c.Lease, job: j, began: w.clock.Now(), expires: w.clock.Now().Add(leaseTime)}
		j.runs++
		w.leases = append(w.leases, j.lease)
		w.announce(j, wire.JobRunning, "")
		w.updateTurns()
		w.compareClaim(j, c)
		w.counts["claims"]++
	}
}

func (w *world) changeWeight() {
	a := pick(w, w.accounts...)
	a.weight = pick[int64](w, 1, 1, 2, 3)
	w.admin().Do("PUT /v1/accounts/"+a.id, fmt.Sprintf(`{"weight":%d}`, a.weight)).Want(200)
	for _, q := range w.queues {
		q.taken[a] = min(q.taken[a], a.weight-1)
	}
}
