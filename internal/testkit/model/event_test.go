package model

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

type event struct {
	kind string
	// data is a published event's, and job that of any other.
	data string
	job  *job
	// owed are its deliveries, by the receiver's path.
	owed map[string]*owed
}

// owed is a delivery that the receiver must get.
type owed struct {
	// notBefore is the step at which its endpoint was resumed, if it was made during a pause.
	notBefore int64
	// urlVersion is the endpoint's when it was made.
	urlVersion int
}

type endpoint struct {
	id, path   string
	urlVersion int
	// prefix is what the types that it wants begin with.
	prefix          string
	ordered, paused bool
	held            []*owed
}

// receipt is what an idempotency key gave.
type receipt struct {
	of            *account
	key, body, id string
	event         event
	callback      bool
	expires       time.Time
	// lapsed says that it had expired when the clock went back, so that it may have been removed or not.
	lapsed bool
}

func (a *account) callbackPath() string { return "/" + a.id + "/callback" }

// expect notes an event, and who is to get it.
func (a *account) expect(name string, e *event, callback bool) {
	a.events[name], e.owed = e, map[string]*owed{}
	if callback {
		e.owed[a.callbackPath()] = new(owed)
	}
	for _, to := range where(a.endpoints, func(to *endpoint) bool { return strings.HasPrefix(e.kind, to.prefix) }) {
		if e.owed[to.path] = (&owed{urlVersion: to.urlVersion}); to.paused {
			to.held = append(to.held, e.owed[to.path])
		}
	}
}

func (w *world) addEndpoints(a *account) {
	w.receiver.trust(a.callbackPath(), servertest.Decode[wire.Secret](w.as(a.key).Do("GET /v1/accounts/me/secret", "")).Secret)
	for _, kind := range []struct{ name, setting string }{{"plain", `"ordered":false`}, {"ordered", `"ordered":true`}, {"limited", `"rate_limit":2000`}} {
		path := "/" + a.id + "/" + kind.name
		made := servertest.Decode[wire.Endpoint](w.as(a.key).Do("POST /v1/endpoints", fmt.Sprintf(`{"url":%q,%s}`, w.receiver.url(path, 0), kind.setting)))
		w.receiver.trust(path, made.Secret)
		a.endpoints = append(a.endpoints, &endpoint{id: made.ID, path: path, ordered: made.Ordered})
	}
}

func (w *world) changeEndpoint() {
	e := pick(w, pick(w, w.accounts...).endpoints...)
	switch pick(w, "pause", "resume", "resume", "types", "url") {
	case "pause":
		e.paused = true
		w.patch(e, `"paused":true`)
	case "resume":
		w.resume(e)
	case "types":
		e.prefix = pick(w, "", "", "job.", "invoice.")
		w.patch(e, `"types":["`+e.prefix+`*"]`)
	case "url":
		e.urlVersion++
		w.patch(e, fmt.Sprintf(`"url":%q`, w.receiver.url(e.path, e.urlVersion)))
	}
}

func (w *world) patch(e *endpoint, field string) {
	w.admin().Do("PATCH /v1/endpoints/"+e.id, "{"+field+"}").Want(http.StatusOK)
}

func (w *world) resume(e *endpoint) {
	for _, o := range e.held {
		o.notBefore = w.step.Load()
	}
	e.paused, e.held = false, nil
	w.patch(e, `"paused":false`)
}

// draft returns an event to publish, whose data would not survive being decoded.
func (w *world) draft(a *account) *receipt {
	r := &receipt{of: a, key: fmt.Sprint(w.random.Uint64()), callback: pick(w, true, false), expires: w.clock.Now().Add(24 * time.Hour)}
	r.event.kind = pick(w, "invoice.paid", "user.left")
	r.event.data = fmt.Sprintf(`{"z":%d,"a":1.10,"s":"&<é\u00e9\u0000%s"}`, w.random.Uint64(), strings.Repeat("x", w.random.IntN(2000)))
	r.body = fmt.Sprintf(`{"account":%q,"type":%q,"subject":%q,"idempotency_key":%q,"data":%s`, a.id, r.event.kind, pick(w, "", "a", "b"), r.key, r.event.data)
	if r.callback {
		r.body += fmt.Sprintf(`,"webhook_url":%q`, w.receiver.url(a.callbackPath(), 0))
	}
	r.body += "}"
	return r
}

// publish has several publishers write at once, singly or in batches, while a feed is read and a job moves.
func (w *world) publish() {
	var publishers sync.WaitGroup
	runs := make([][]*receipt, pick(w, 1, 2, 3))
	for i := range runs {
		a := pick(w, w.accounts...)
		var bodies []string
		var nodes []servertest.Caller
		for range pick(w, 1, 2, 5) {
			r := w.draft(a)
			runs[i], bodies, nodes = append(runs[i], r), append(bodies, r.body), append(nodes, w.admin())
		}
		batch := pick(w, true, false, false)
		publishers.Go(func() {
			if batch {
				for n, p := range servertest.Decode[wire.List[wire.Published]](nodes[0].Do("POST /v1/events/batch", `{"events":[`+strings.Join(bodies, ",")+`]}`)).Data {
					runs[i][n].id = p.ID
				}
				return
			}
			for n, r := range runs[i] {
				r.id = servertest.Decode[wire.Published](nodes[n].Do("POST /v1/events", r.body)).ID
			}
		})
	}
	defer publishers.Wait()
	w.readFeed(pick(w, w.accounts...))
	pick(w, w.claim, w.succeed, w.deleteJob, w.replay, func() {})()
	publishers.Wait()
	for _, run := range runs {
		var ids []string
		for _, r := range run {
			r.of.expect(r.id, new(r.event), r.callback)
			ids = append(ids, r.id)
		}
		run[0].of.runs, w.receipts = append(run[0].of.runs, ids), append(w.receipts, run...)
	}
}

func (w *world) repeatKey() {
	r := pickRecent(w, where(w.receipts, func(r *receipt) bool { return !r.lapsed }))
	if r == nil {
		return
	}
	id := servertest.Decode[wire.Published](w.admin().Do("POST /v1/events", r.body)).ID
	remembered := w.clock.Now().Before(r.expires)
	w.equal("whether a key gives its first event again", id == r.id, remembered)
	if !remembered {
		r.id, r.expires = id, w.clock.Now().Add(24*time.Hour)
		r.of.expect(id, new(r.event), r.callback)
	}
	w.admin().Do("POST /v1/events", strings.Replace(r.body, "1.10", "1.1", 1)).Want(http.StatusUnprocessableEntity)
}

func (w *world) readFeed(a *account) {
	for node := w.as(a.key); ; {
		page := servertest.Decode[wire.Feed](node.Do("GET /v1/feed?limit=17&after="+a.cursor, ""))
		if a.feed, a.cursor = append(a.feed, page.Data...), page.Next; len(page.Data) == 0 {
			return
		}
	}
}
