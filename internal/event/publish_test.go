package event_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestDataArrivesByteForByte(t *testing.T) {
	f := hooktest.Start(t)
	f.Endpoint("/", `"contract":"svix"`)
	for _, data := range []string{
		`{"z":9007199254740993,"a":1.10,"s":"a&b<é"}`, `{"s":"\u0000\u00e9\/","a":1,"a":1E+2}`, "{ \"spaced\" :\n[ 1 ] }", `"text"`, `false`,
	} {
		for _, id := range []string{f.Publish("invoice.paid", data), f.PublishBatch(hooktest.EventJSON("invoice.paid", data))[0]} {
			f.Do("POST /v1/deliveries/"+f.Attempted(id, 1).ID+"/replay", "").Want(http.StatusAccepted)
			hooktest.Equal(t, "the log", f.Attempted(id, 2).Body, data)
			for _, w := range f.Receiver.All() {
				if hooktest.IDOf(w) == id {
					hooktest.Equal(t, "the receiver", string(w.Body), data)
				}
			}
			if !strings.Contains(data, " ") { // the API's own answers are compact
				hooktest.Equal(t, "the event", string(hooktest.Get[wire.Event](f, "/v1/events/"+id).Data), data)
			}
		}
	}
}

func TestABadEventIsRefusedByNameAndTakesItsBatchWithIt(t *testing.T) {
	f := hooktest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxDataSize, s.Config.Limits.MaxBatchEvents = 1<<10, 3 })
	f.Endpoint("/")
	f.Do("PUT /v1/accounts/off", `{"disabled":true}`).Want(http.StatusOK)
	good := hooktest.EventJSON("invoice.paid", `{}`)
	for _, c := range []struct {
		event  string
		status int
		field  string
	}{
		{`{"type":"a","data":{}}`, 422, "account"},
		{`{"account":"nobody","type":"a","data":{}}`, 404, "account"},
		{`{"account":"off","type":"a","data":{}}`, 403, "account"},
		{`{"account":"acme","type":"a"}`, 422, "data"},
		{hooktest.EventJSON("a", `null`), 422, "data"},
		{hooktest.EventJSON("a", hooktest.Text(2000)), 413, "data"},
		{hooktest.EventJSON("", `{}`), 422, "type"},
		{hooktest.EventJSON("two words", `{}`), 422, "type"},
		{hooktest.EventJSON("a", `{}`, `"subject":"a\nb"`), 422, "subject"},
		{hooktest.EventJSON("a", `{}`, `"payload":{}`), 422, "payload"},
		{hooktest.EventJSON("a", `{}`, `"webhook_url":"not a URL"`), 422, "webhook_url"},
		{hooktest.EventJSON("a", `{}`, hooktest.Field("webhook_secret", hooktest.KnownSecret)), 422, "webhook_url"},
		{hooktest.EventJSON("a", `{}`, hooktest.Field("webhook_url", f.Receiver.URL), `"webhook_secret":"not base64!"`), 422, "webhook_secret"},
	} {
		f.Do("POST /v1/events", c.event).WantProblem(c.status, c.field)
		f.Do("POST /v1/events/batch", hooktest.BatchJSON(good, c.event)).WantProblem(c.status, "events[1]."+c.field)
	}
	f.Do("POST /v1/events", `{"account":`).WantProblem(400)
	f.Do("POST /v1/events/batch", hooktest.BatchJSON()).WantProblem(422, "events")
	f.Do("POST /v1/events/batch", hooktest.BatchJSON(good, good, good, good)).WantProblem(413, "--max-batch-events")
	f.Acme.Do("POST /v1/events", good).WantProblem(403)
	f.Acme.Do("POST /v1/events/batch", hooktest.BatchJSON(good)).WantProblem(403)
	hooktest.Equal(t, "events", len(f.Events("")), 0)

	ids := f.PublishBatch(good, good, good)
	f.Await("status=succeeded", 3)
	hooktest.SameSet(t, "webhooks", f.Received("/"), ids)
}

func TestAnIdempotencyKeyGivesOneEventForADay(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Endpoint("/")
	post := func(data string) servertest.Answer {
		return f.Do("POST /v1/events", hooktest.EventJSON("invoice.paid", data), "Idempotency-Key", "k")
	}
	ids := make([]string, 20)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { ids[i] = servertest.Decode[wire.Published](post(`1`)).ID })
	}
	all.Wait()
	f.Restart()
	hooktest.SameOrder(t, "answers", slices.Compact(append(ids, servertest.Decode[wire.Published](post(`1`)).ID)), f.Events(""))
	hooktest.Equal(t, "deliveries", len(f.Deliveries("")), 1)
	post(`2`).WantProblem(422, "Idempotency-Key")
	f.Clock.Advance(25 * time.Hour)
	post(`2`).Want(http.StatusAccepted)
	hooktest.Equal(t, "events", len(f.Events("")), 2)
}

func TestABatchIsIdempotentAsAWholeAndByEvent(t *testing.T) {
	f := hooktest.Start(t)
	keyed := hooktest.EventJSON("a", `1`, `"idempotency_key":"one"`)
	id := f.Publish("a", `1`, `"idempotency_key":"one"`)
	hooktest.SameOrder(t, "ids", f.PublishBatch(keyed, keyed), []string{id, id})
	f.Do("POST /v1/events/batch", hooktest.BatchJSON(hooktest.EventJSON("a", `2`, `"idempotency_key":"one"`))).WantProblem(422, "events[0].idempotency_key")
	post := func() string {
		return string(f.Do("POST /v1/events/batch", hooktest.BatchJSON(hooktest.EventJSON("b", `1`), hooktest.EventJSON("b", `2`)), "Idempotency-Key", "all").Want(http.StatusAccepted).Body)
	}
	first := post()
	hooktest.Equal(t, "the second answer", post(), first)
	hooktest.Equal(t, "events", len(f.Events("")), 3)
}

func TestACallbackIsSignedByTheCallersSecretElseTheAccounts(t *testing.T) {
	f := hooktest.Start(t)
	callback := hooktest.Field("webhook_url", " "+f.Receiver.URL+"/callback\n")
	f.Publish("a", `{}`, callback, hooktest.Field("webhook_secret", strings.TrimRight(hooktest.KnownSecret, "=")))
	hooktest.Equal(t, "verified", hooktest.VerifyStandard(hooktest.KnownSecret, f.Receiver.Wait(1)[0]), nil)
	id := f.Publish("a", `{}`, callback)
	hooktest.Equal(t, "verified", hooktest.VerifyStandard(hooktest.Get[wire.Secret](f, "/v1/accounts/acme/secret").Secret, f.Receiver.Wait(2)[1]), nil)
	hooktest.Equal(t, "URL", f.Attempted(id, 1).URL, f.Receiver.URL+"/callback")

	f.Endpoint("/endpoint")
	hooktest.Equal(t, "deliveries", servertest.Decode[wire.Published](f.Do("POST /v1/events", hooktest.EventJSON("a", `{}`, callback))).Deliveries, 2)
}

func TestACustomersIdempotencyKeyIsNotTheOperators(t *testing.T) {
	f := hooktest.Start(t)
	job := servertest.Decode[wire.Job](f.Acme.Do("POST /v1/jobs", `{}`, "Idempotency-Key", "order-1"))
	first := f.PublishBatch(hooktest.EventJSON("a", `{}`), hooktest.EventJSON("a", `{}`, hooktest.Field("idempotency_key", "order-1")))[1]
	again := servertest.Decode[wire.Published](f.Do("POST /v1/events", hooktest.EventJSON("a", `{}`), "Idempotency-Key", "order-1"))
	hooktest.Equal(t, "the operator's repeat", again.ID, first)
	hooktest.Equal(t, "the customer's repeat", servertest.Decode[wire.Job](f.Acme.Do("POST /v1/jobs", `{}`, "Idempotency-Key", "order-1")).ID, job.ID)
	f.Acme.Do("POST /v1/jobs", `{}`, "Idempotency-Key", "operator\torder-1").WantProblem(http.StatusUnprocessableEntity, "control character")
}
