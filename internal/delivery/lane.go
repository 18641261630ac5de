package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
)

// task is a delivery in a lane's hands, from when it is taken until its outcome has committed.
type task struct {
	store.Delivery
	event    *store.Event
	contract *contract.Contract
	to       *destination
	endpoint *endpoint // nil for a callback
	lane     *lane
	// The pools that its memory and its socket came from.
	heldAs, sentAs grade
	// sentAt is set while its request is under way.
	sentAt time.Time

	// awaitsFilter is set while it waits in line for the endpoint's filter.
	awaitsFilter bool
	// holdsSubject says that it keeps later events of its subject waiting.
	holdsSubject bool
	// unsendable is why its stored callback cannot be read, if it cannot.
	unsendable error

	outcome store.Outcome
	// skipped is why the filter has refused its event, and filterUnfinished says that it came to no answer.
	skipped          skip
	filterUnfinished bool
	// recordFailures counts the writes of this outcome alone that have failed.
	recordFailures int
	// gone says that the receiver has asked for no more webhooks.
	gone bool
}

func (t *task) size() int {
	const overhead = 600
	return overhead + len(t.event.Data)
}

// lane is the deliveries to one endpoint, or to one account's callbacks at one
// origin. It exists only while it has unfinished ones, and holds but the first few.
type lane struct {
	id, epoch int64
	share     *share
	// endpoint is nil for callbacks and for an endpoint that has been deleted.
	endpoint *endpoint
	// closed says why its deliveries are abandoned unsent, if they are.
	closed string
	paused bool
	pace

	// inLine and retries wait for their turn.
	inLine, retries []*task
	// held has those and the ones under way, by event.
	held map[int64]*task
	// subjects are those of the first attempts under way.
	subjects map[string]struct{}
	// sending counts requests; unrecorded counts them until their outcome commits.
	sending, unrecorded int

	// behind says that the database may have deliveries in line that are not held, of the event from or later ones.
	behind bool
	from   int64
	// retryAt is no later than the first retry that is not held, or 0 if there is none.
	retryAt store.Instant
	// told says that it is behind on another node's news, and readAt when it may next read for that.
	told   bool
	readAt time.Time
	// unfiltered counts the deliveries that await the filter. filtering is its run under way, and filterTook the last one's time.
	unfiltered int
	filtering  *filterRun
	filterTook time.Duration
	// reading is the read under way, if any.
	reading *laneRead

	timer   clockwork.Timer
	timerAt time.Time
	listed  uint16
}

// overdue is a retryAt that has the lane look for its retries now.
const overdue store.Instant = 1

const maxWaiting = 2048

func (l *lane) fallBehind(event int64) {
	if !l.behind || event < l.from {
		l.behind, l.from = true, event
	}
}

// miss notes new deliveries that the lane has not been handed. The read under way may yet find them.
func (l *lane) miss(first, last int64) {
	if r := l.reading; r != nil {
		r.firstMissed, r.lastMissed = min(cmp.Or(r.firstMissed, first), first), max(r.lastMissed, last)
	} else {
		l.fallBehind(first)
	}
}

func (l *lane) ordered() bool { return l.endpoint != nil && l.endpoint.ordered }

func (l *lane) deleted() bool { return l.closed != "" && l.endpoint == nil }

// allowedAt is when the rate limit lets the next attempt go, or zero if it does now.
func (l *lane) allowedAt(now time.Time) time.Time {
	if l.endpoint == nil || l.endpoint.limiter == nil {
		return time.Time{}
	}
	lacking := 1 - l.endpoint.limiter.TokensAt(now)
	if lacking <= 0 {
		return time.Time{}
	}
	return now.Add(time.Duration(lacking/float64(l.endpoint.limiter.Limit())*float64(time.Second)) + time.Microsecond)
}

func (l *lane) stopTimer() {
	if l.timer != nil {
		l.timer.Stop()
	}
}

// grade judges the lane for taking a resource. first says that it has none of it.
func (l *lane) grade(now time.Time, first bool) grade {
	silent := l.sending > 0 && now.Sub(l.heard) > max(patience, 2*l.took)
	switch {
	case l.closed != "":
		return answering
	case l.filterIsSlow(now):
		return hanging
	case l.tried && !l.hung && !silent:
		return answering
	case !l.tried && first:
		return untried
	}
	return hanging
}

// appetite is how many deliveries the lane should have waiting in memory: those it can expect to send soon.
func (l *lane) appetite(now time.Time) int {
	switch soon := now.Add(patience); {
	case l.paused:
		return 0
	case l.closed != "":
		return maxWaiting
	case l.restUntil.After(soon) || l.allowedAt(now).After(soon):
		return 0
	case l.filterIsSlow(now):
		return 1
	case l.backingOff() || l.grade(now, false) != answering:
		return max(l.window-l.sending, 0)
	case l.endpoint != nil && l.endpoint.limiter != nil:
		return min(int(l.endpoint.limiter.Limit())+1, maxWaiting)
	}
	return maxWaiting
}

// awaitsRetry reports that an ordered lane may start nothing in line, since an earlier delivery has not ended.
func (l *lane) awaitsRetry() bool { return l.ordered() && (l.retryAt != 0 || len(l.retries) > 0) }

// next returns the queue and the index of the delivery whose turn it is, or nil.
func (l *lane) next() (queue *[]*task, index int) {
	if l.ordered() && (l.unrecorded > 0 || l.reading != nil) {
		return nil, 0
	}
	index = -1
	if !l.awaitsRetry() {
		index = slices.IndexFunc(l.inLine, func(t *task) bool {
			_, busy := l.subjects[t.event.Subject]
			return !busy
		})
	}
	if index >= 0 && l.inLine[index].awaitsFilter && l.closed == "" {
		index = -1 // nothing passes it, which keeps every kind of order
	}
	// Retries have waited longer. But a failing lane tries each delivery once before any twice.
	if len(l.retries) > 0 && (index < 0 || !l.backingOff()) {
		return &l.retries, 0
	}
	if index < 0 {
		return nil, 0
	}
	return &l.inLine, index
}

// remove takes a delivery off its queue, to get an outcome.
func (l *lane) remove(queue *[]*task, index int) *task {
	q := *queue
	t := q[index]
	copy(q[1:index+1], q[:index])
	q[0], *queue = nil, q[1:]
	l.endFilterWait(t)
	l.unrecorded++
	return t
}

// begin takes a delivery off its queue, for an attempt.
func (l *lane) begin(queue *[]*task, index int) *task {
	t := l.remove(queue, index)
	if t.Due == store.InLine && t.event.Subject != "" {
		t.holdsSubject = true
		l.subjects[t.event.Subject] = struct{}{}
	}
	return t
}

// end takes in a delivery's committed outcome.
func (l *lane) end(t *task) {
	l.unrecorded--
	if t.holdsSubject {
		delete(l.subjects, t.event.Subject)
	}
	l.expectRetry(t.outcome.Due)
}

func (l *lane) expectRetry(at store.Instant) {
	if at > 0 && (l.retryAt == 0 || at < l.retryAt) {
		l.retryAt = at
	}
}

func (l *lane) idle() bool {
	return len(l.held) == 0 && !l.behind && l.retryAt == 0 && l.reading == nil
}
