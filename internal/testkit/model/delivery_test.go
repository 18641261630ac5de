package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func (w *world) changeLuck() { w.receiver.fail(pick(w, 0, 0.1, 0.3, 0.6, 1)) }

// replay takes a delivery in any state, so it may meet an attempt that is under way.
func (w *world) replay() {
	a, status := pick(w, w.accounts...), pick(w, "", "retrying", "retrying", "succeeded", "abandoned")
	node, luck := w.as(a.key), w.random.Int()
	found := servertest.Decode[wire.List[wire.Delivery]](node.Do("GET /v1/deliveries?limit=20&status="+status, "")).Data
	if len(found) > 0 {
		w.noteReplay(servertest.Decode[wire.Delivery](node.Do("POST /v1/deliveries/"+found[luck%len(found)].ID+"/replay", "")))
	}
}

func (w *world) noteReplay(d wire.Delivery) {
	w.replays[replay{d.ID, int(d.AttemptCount)}] = true
	w.counts["replays"]++
}

// replay is a delivery, and the attempts that it had made when it was replayed.
type replay struct {
	delivery string
	attempts int
}

func (w *world) replayAll() {
	w.drain()
	a := pick(w, w.accounts...)
	abandoned := all[wire.Delivery](w.as(a.key), "/v1/deliveries?status=abandoned&")
	for _, d := range abandoned {
		w.noteReplay(d)
	}
	node := w.as(a.key)
	r := servertest.Decode[wire.Replay](node.Do("POST /v1/deliveries/replay", `{"since":"2020-01-01"}`))
	w.await(func() string {
		r = servertest.Decode[wire.Replay](node.Do("GET /v1/replays/"+r.ID, ""))
		return differs("a bulk replay", []any{r.Count, r.Queued, r.Finished}, []any{len(abandoned), len(abandoned), true})
	})
	w.changeLuck()
}

// drain lets time pass until every delivery has ended. It makes no request that could wake a lane which has been forgotten.
func (w *world) drain() {
	w.receiver.fail(0)
	for _, a := range w.accounts {
		for _, e := range where(a.endpoints, func(e *endpoint) bool { return e.paused }) {
			w.resume(e)
		}
	}
	// What was put off before the clock went back is due only when it has caught up.
	w.jump(w.latest.Sub(w.clock.Now()) + 2*jobTimeout)
	w.compareJobs()
	node := w.admin()
	unfinished := func() []wire.Delivery {
		return slices.Concat(all[wire.Delivery](node, "/v1/deliveries?status=pending&"), all[wire.Delivery](node, "/v1/deliveries?status=retrying&"))
	}
	for left := unfinished(); len(left) > 0; {
		w.await(func() string {
			before := len(left)
			if left = unfinished(); len(left) < before {
				return ""
			}
			w.jump(2 * time.Minute)
			if w.catchUp() {
				w.await(func() string { return w.jobsDiffer(node) })
			}
			return fmt.Sprintf("%d deliveries do not end, such as %+v", len(left), left[len(left)-1])
		})
	}
}

// compareEvents checks an account's feed against the model, and then all that its receiver got against the feed.
func (w *world) compareEvents(a *account) {
	w.readFeed(a)
	var names []string
	var feed []wire.Event
	for _, got := range a.feed {
		name := got.ID
		if strings.HasPrefix(got.Type, "job.") {
			var j wire.Job
			w.equal("the error in a job's event", json.Unmarshal(got.Data, &j), nil)
			w.equal("the status in a job's event", "job."+j.Status, got.Type)
			name = fmt.Sprint(j.ID, " ", j.Sequence)
		}
		e := a.events[name]
		w.equal("whether there is an event "+name, true, e != nil)
		if w.equal("the type of "+name, got.Type, e.kind); e.job == nil {
			w.equal("the data of "+name, string(got.Data), e.data)
		}
		if e.job == nil || !e.job.deleted {
			names, feed = append(names, name), append(feed, got)
		}
	}
	kept := maps.Clone(a.events)
	maps.DeleteFunc(kept, func(_ string, e *event) bool { return e.job != nil && e.job.deleted })
	w.equal("the feed", slices.Sorted(slices.Values(names)), slices.Sorted(maps.Keys(kept)))
	for _, j := range where(w.jobs, func(j *job) bool { return j.of == a }) {
		a.runs = append(a.runs, j.events)
	}
	for _, run := range a.runs {
		w.equal("the feed's order", where(names, func(name string) bool { return slices.Contains(run, name) }), run)
	}

	arrivals := w.receiver.all()
	byVisit := map[visit][]arrival{}
	for _, got := range arrivals {
		byVisit[got.visit] = append(byVisit[got.visit], got)
	}
	deliveries := 0
	for i, e := range feed {
		owed := kept[names[i]].owed
		var paths []string
		for _, d := range servertest.Decode[wire.EventDetail](w.as(a.key).Do("GET /v1/events/"+e.ID, "")).Deliveries {
			path, _, _ := strings.Cut(strings.TrimPrefix(d.URL, w.receiver.base), "?")
			w.equal("whether "+names[i]+" goes to "+path, true, owed[path] != nil)
			w.compareDelivery(e, d, owed[path], byVisit[visit{path, e.ID}])
			paths = append(paths, path)
		}
		w.equal("the destinations of "+names[i], slices.Sorted(slices.Values(paths)), slices.Sorted(maps.Keys(owed)))
		deliveries += len(paths)
	}
	w.equal("deliveries in the log", len(all[wire.Delivery](w.as(a.key), "/v1/deliveries?")), deliveries)
	w.compareOrder(a, feed, arrivals)
	w.counts["events"] += len(feed)
	w.counts["deliveries"] += deliveries
}

// schedule follows a delivery through its receiver's answers.
type schedule struct {
	failures int
	status   wire.DeliveryStatus
}

func (s *schedule) ended() bool {
	return s.status == wire.DeliverySucceeded || s.status == wire.DeliveryAbandoned
}

func (s *schedule) answer(status int) {
	if s.failures++; status == http.StatusOK {
		s.status = wire.DeliverySucceeded
	} else if s.failures == maxFailures {
		s.status = wire.DeliveryAbandoned
	}
}

// compareDelivery allows an attempt only while the schedule or a replay calls for one.
func (w *world) compareDelivery(e wire.Event, d wire.Delivery, o *owed, arrivals []arrival) {
	what := fmt.Sprintf("delivery %s to %s: ", d.ID, d.URL)
	body := fmt.Sprintf(`{"id":%q,"type":%q,"timestamp":%q,"data":%s}`, e.ID, e.Type, e.Timestamp, e.Data)
	w.equal(what+"attempts", d.AttemptCount, len(arrivals))
	var s schedule
	for i, got := range arrivals {
		w.equal(fmt.Sprint(what, "whether attempt ", i+1, " is called for"), true, !s.ended())
		w.equal(what+"the body", got.body, body)
		w.equal(what+"whether it came during a pause", got.step < o.notBefore, false)
		w.equal(what+"whether it went to an old URL", got.urlVersion < o.urlVersion, false)
		if s.answer(got.status); s.ended() && w.replays[replay{d.ID, i + 1}] {
			s = schedule{}
		}
	}
	w.equal(what+"the status", d.Status, s.status)
	logged := []wire.Attempt{{At: d.LastAttemptAt, StatusCode: d.LastStatusCode}}
	if len(arrivals) > 1 {
		logged = servertest.Decode[wire.DeliveryDetail](w.admin().Do("GET /v1/deliveries/"+d.ID, "")).Attempts
	}
	w.equal(what+"attempts in the log", len(logged), len(arrivals))
	for i, got := range arrivals {
		w.equal(what+"an attempt's time and answer", []any{logged[i].At.Unix(), logged[i].StatusCode}, []any{got.timestamp, got.status})
	}
	w.counts["attempts"] += len(arrivals)
}

// compareOrder checks each subject's first attempts, and on an ordered endpoint all but those of replays.
func (w *world) compareOrder(a *account, feed []wire.Event, arrivals []arrival) {
	place := map[string]int{}
	for i, e := range feed {
		place[e.ID] = i + 1
	}
	type line struct{ path, subject string }
	reached, schedules := map[line]int{}, map[visit]*schedule{}
	for _, got := range where(arrivals, func(got arrival) bool { return place[got.event] > 0 }) {
		s, again := schedules[got.visit]
		if !again {
			s = new(schedule)
			schedules[got.visit] = s
		}
		at := place[got.event]
		l, counts := line{got.path, feed[at-1].Subject}, !again && feed[at-1].Subject != ""
		if slices.ContainsFunc(a.endpoints, func(e *endpoint) bool { return e.ordered && e.path == got.path }) {
			l.subject, counts = "", !s.ended()
		}
		if s.answer(got.status); counts {
			w.equal(fmt.Sprintf("the place in the feed of what came to %v at step %d", l, got.step), at, max(at, reached[l]))
			reached[l] = at
		}
	}
}
