package lane

import (
	"cmp"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/store"
)

// maxPrefetch is the most deliveries that wait in one lane's memory.
const maxPrefetch = 2048

// lane exists only while it has unfinished deliveries.
type lane struct {
	id      store.LaneID
	epoch   int64
	account *account
	// settings is nil for callbacks and for an endpoint that has been deleted.
	settings *Settings
	// closed says why its deliveries are abandoned unsent, if they are.
	closed string
	paused bool
	congestion

	// inLine and retries wait for their turn.
	inLine, retries []*Task
	// loaded has those and the ones under way, by their event's seq.
	loaded map[int64]*Task
	// subjects are those of the first attempts under way.
	subjects map[string]struct{}
	// sending counts the attempts under way. unrecorded counts tasks from leaving their queue until their outcome commits.
	sending, unrecorded int

	// behind says that the database may have deliveries in line that are not loaded, of the event from or later ones.
	behind bool
	from   int64
	// retryAt is no later than the first retry that is not loaded, or 0 if there is none.
	retryAt store.Instant
	// notified says that it is behind because of another node's notice, and readAt when it may next read.
	notified bool
	readAt   time.Time
	// reading is the read under way, or nil.
	reading *read

	// unfiltered counts the tasks that await the filter. filtering is its run under way, and filterTook the last one's time.
	unfiltered int
	filtering  *filterRun
	filterTook time.Duration

	timer   clockwork.Timer
	timerAt time.Time
	// waitlists has the bit of each waitlist that it is on.
	waitlists uint16
}

func (l *lane) fallBehind(event int64) {
	if !l.behind || event < l.from {
		l.behind = true
		l.from = event
	}
}

// miss notes new deliveries that the lane has not loaded. The read under way may yet find them.
func (l *lane) miss(first, last int64) {
	r := l.reading
	if r == nil {
		l.fallBehind(first)
		return
	}
	r.firstMissed = min(cmp.Or(r.firstMissed, first), first)
	r.lastMissed = max(r.lastMissed, last)
}

func (l *lane) ordered() bool { return l.settings != nil && l.settings.Ordered }

func (l *lane) deleted() bool { return l.closed != "" && l.settings == nil }

// limiter returns nil if the lane has no rate limit.
func (l *lane) limiter() *rate.Limiter {
	if l.settings == nil {
		return nil
	}
	return l.settings.Limiter
}

// allowedAt is when the rate limit lets the next attempt go, or zero if it does now.
func (l *lane) allowedAt(now time.Time) time.Time {
	limiter := l.limiter()
	if limiter == nil {
		return time.Time{}
	}
	lacking := 1 - limiter.TokensAt(now)
	if lacking <= 0 {
		return time.Time{}
	}
	seconds := lacking / float64(limiter.Limit())
	return now.Add(time.Duration(seconds*float64(time.Second)) + time.Microsecond)
}

func (l *lane) stopTimer() {
	if l.timer != nil {
		l.timer.Stop()
	}
}

// health says which pool the lane takes a resource from. isFirst says that it has none of that resource yet.
func (l *lane) health(now time.Time, isFirst bool) health {
	silent := l.sending > 0 && now.Sub(l.silentSince) > max(hangsAfter, 2*l.lastTook)
	switch {
	case l.closed != "":
		return answering
	case l.filterIsSlow(now):
		return hanging
	case l.tried && !l.timedOut && !silent:
		return answering
	case !l.tried && isFirst:
		return untried
	}
	return hanging
}

// prefetch is how many deliveries should wait in the lane's memory: those that it can expect to send soon.
func (l *lane) prefetch(now time.Time) int {
	soon := now.Add(hangsAfter)
	switch {
	case l.paused:
		return 0
	case l.closed != "":
		return maxPrefetch
	case l.backOffUntil.After(soon) || l.allowedAt(now).After(soon):
		return 0
	case l.filterIsSlow(now):
		return 1
	case l.backingOff() || l.health(now, false) != answering:
		return max(l.window-l.sending, 0)
	case l.limiter() != nil:
		return min(int(l.limiter().Limit())+1, maxPrefetch)
	}
	return maxPrefetch
}

// awaitsRetry reports that an ordered lane may start nothing in line, since an earlier delivery has not ended.
func (l *lane) awaitsRetry() bool { return l.ordered() && (l.retryAt != 0 || len(l.retries) > 0) }

// next returns the queue and the index of the task whose turn it is, or nil.
func (l *lane) next() (queue *[]*Task, index int) {
	if l.ordered() && (l.unrecorded > 0 || l.reading != nil) {
		return nil, 0
	}
	index = -1
	if !l.awaitsRetry() {
		index = slices.IndexFunc(l.inLine, func(t *Task) bool {
			_, blocked := l.subjects[t.Event.Subject]
			return !blocked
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

// dequeue takes a task off its queue, to get an outcome.
func (l *lane) dequeue(queue *[]*Task, index int) *Task {
	tasks := *queue
	t := tasks[index]
	// The task is near the front, so it is the few before it that move.
	copy(tasks[1:index+1], tasks[:index])
	tasks[0] = nil
	*queue = tasks[1:]
	l.endFilterWait(t)
	l.unrecorded++
	return t
}

// begin takes a task off its queue, for an attempt.
func (l *lane) begin(queue *[]*Task, index int, now time.Time) *Task {
	t := l.dequeue(queue, index)
	if t.Delivery.Due == store.InLine && t.Event.Subject != "" {
		t.blocksSubject = true
		l.subjects[t.Event.Subject] = struct{}{}
	}
	t.sending = true
	l.sending++
	if l.sending == 1 {
		l.silentSince = now
	}
	return t
}

// end takes in a task's committed outcome.
func (l *lane) end(t *Task) {
	l.unrecorded--
	if t.blocksSubject {
		delete(l.subjects, t.Event.Subject)
	}
	l.expectRetry(t.Outcome.Due)
}

func (l *lane) expectRetry(at store.Instant) {
	if at > 0 && (l.retryAt == 0 || at < l.retryAt) {
		l.retryAt = at
	}
}

func (l *lane) idle() bool {
	return len(l.loaded) == 0 && !l.behind && l.retryAt == 0 && l.reading == nil
}
