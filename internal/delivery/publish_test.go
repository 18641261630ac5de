package delivery_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func (f *fixture) events(query string) (ids []string) {
	f.t.Helper()
	for _, e := range get[wire.List[wire.Event]](f, "/v1/events?limit=1000&"+query).Data {
		ids = append(ids, e.ID)
	}
	return ids
}

func TestDataArrivesByteForByte(t *testing.T) {
	f := start(t)
	f.endpoint("/", `"contract":"svix"`)
	for _, data := range []string{
		`{"z":9007199254740993,"a":1.10,"s":"a&b<é"}`, `{"s":"\u0000\u00e9\/","a":1,"a":1E+2}`, "{ \"spaced\" :\n[ 1 ] }", `"text"`, `false`,
	} {
		for _, id := range []string{f.publish("invoice.paid", data), f.publishBatch(event("invoice.paid", data))[0]} {
			f.Do("POST /v1/deliveries/"+f.attempted(id, 1).ID+"/replay", "").Want(http.StatusAccepted)
			equal(t, "the log", f.attempted(id, 2).Body, data)
			for _, w := range f.receiver.All() {
				if idOf(w) == id {
					equal(t, "the receiver", string(w.Body), data)
				}
			}
			if !strings.Contains(data, " ") { // the API's own answers are compact
				equal(t, "the event", string(get[wire.Event](f, "/v1/events/"+id).Data), data)
			}
		}
	}
}

func TestABadEventIsRefusedByNameAndTakesItsBatchWithIt(t *testing.T) {
	f := start(t, func(s *servertest.Server) { s.Config.Limits.MaxDataSize, s.Config.Limits.MaxBatchEvents = 1<<10, 3 })
	f.endpoint("/")
	f.Do("PUT /v1/accounts/off", `{"disabled":true}`).Want(http.StatusOK)
	good := event("invoice.paid", `{}`)
	for _, c := range []struct {
		event  string
		status int
		field  string
	}{
		{`{"type":"a","data":{}}`, 422, "account"},
		{`{"account":"nobody","type":"a","data":{}}`, 404, "account"},
		{`{"account":"off","type":"a","data":{}}`, 403, "account"},
		{`{"account":"acme","type":"a"}`, 422, "data"},
		{event("a", `null`), 422, "data"},
		{event("a", text(2000)), 413, "data"},
		{event("", `{}`), 422, "type"},
		{event("two words", `{}`), 422, "type"},
		{event("a", `{}`, `"subject":"a\nb"`), 422, "subject"},
		{event("a", `{}`, `"payload":{}`), 422, "payload"},
		{event("a", `{}`, `"webhook_url":"not a URL"`), 422, "webhook_url"},
		{event("a", `{}`, field("webhook_secret", knownSecret)), 422, "webhook_url"},
		{event("a", `{}`, field("webhook_url", f.receiver.URL), `"webhook_secret":"not base64!"`), 422, "webhook_secret"},
	} {
		f.Do("POST /v1/events", c.event).WantProblem(c.status, c.field)
		f.Do("POST /v1/events/batch", batch(good, c.event)).WantProblem(c.status, "events[1]."+c.field)
	}
	f.Do("POST /v1/events", `{"account":`).WantProblem(400)
	f.Do("POST /v1/events/batch", batch()).WantProblem(422, "events")
	f.Do("POST /v1/events/batch", batch(good, good, good, good)).WantProblem(413, "--max-batch-events")
	f.acme.Do("POST /v1/events", good).WantProblem(403)
	f.acme.Do("POST /v1/events/batch", batch(good)).WantProblem(403)
	equal(t, "events", len(f.events("")), 0)

	ids := f.publishBatch(good, good, good)
	f.await("status=succeeded", 3)
	sameSet(t, "webhooks", f.received("/"), ids)
}

func TestAnIdempotencyKeyGivesOneEventForADay(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.endpoint("/")
	post := func(data string) servertest.Answer {
		return f.Do("POST /v1/events", event("invoice.paid", data), "Idempotency-Key", "k")
	}
	ids := make([]string, 20)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { ids[i] = servertest.Decode[wire.Published](post(`1`)).ID })
	}
	all.Wait()
	f.Restart()
	sameOrder(t, "answers", slices.Compact(append(ids, servertest.Decode[wire.Published](post(`1`)).ID)), f.events(""))
	equal(t, "deliveries", len(f.deliveries("")), 1)
	post(`2`).WantProblem(422, "Idempotency-Key")
	f.Clock.Advance(25 * time.Hour)
	post(`2`).Want(http.StatusAccepted)
	equal(t, "events", len(f.events("")), 2)
}

func TestABatchIsIdempotentAsAWholeAndByEvent(t *testing.T) {
	f := start(t)
	keyed := event("a", `1`, `"idempotency_key":"one"`)
	id := f.publish("a", `1`, `"idempotency_key":"one"`)
	sameOrder(t, "ids", f.publishBatch(keyed, keyed), []string{id, id})
	f.Do("POST /v1/events/batch", batch(event("a", `2`, `"idempotency_key":"one"`))).WantProblem(422, "events[0].idempotency_key")
	post := func() string {
		return string(f.Do("POST /v1/events/batch", batch(event("b", `1`), event("b", `2`)), "Idempotency-Key", "all").Want(http.StatusAccepted).Body)
	}
	first := post()
	equal(t, "the second answer", post(), first)
	equal(t, "events", len(f.events("")), 3)
}

func TestACallbackIsSignedByTheCallersSecretElseTheAccounts(t *testing.T) {
	f := start(t)
	callback := field("webhook_url", " "+f.receiver.URL+"/callback\n")
	f.publish("a", `{}`, callback, field("webhook_secret", strings.TrimRight(knownSecret, "=")))
	equal(t, "verified", verifyStandard(knownSecret, f.receiver.Wait(1)[0]), nil)
	id := f.publish("a", `{}`, callback)
	equal(t, "verified", verifyStandard(get[wire.Secret](f, "/v1/accounts/acme/secret").Secret, f.receiver.Wait(2)[1]), nil)
	equal(t, "URL", f.attempted(id, 1).URL, f.receiver.URL+"/callback")

	f.endpoint("/endpoint")
	equal(t, "deliveries", servertest.Decode[wire.Published](f.Do("POST /v1/events", event("a", `{}`, callback))).Deliveries, 2)
}
