package delivery_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestABadSettingIsRefusedByNameAndChangesNothing(t *testing.T) {
	f := start(t)
	e := f.endpoint("/")
	shown := func() string { return string(f.acme.Do("GET /v1/endpoints", "").Body) }
	before, url := shown(), field("url", f.receiver.URL)
	oauth2 := func(fields string) string { return `"oauth2":` + object(field("token_url", f.receiver.URL), fields) }
	for setting, name := range map[string]string{
		`"url":""`: "url", `"url":"ftp://127.0.0.1/"`: "url",
		field("url", strings.Replace(f.receiver.URL, "//", "//u:***@", 1)): "url",

		`"types":["a, b"]`: "types", `"types":[""]`: "types", `"types":"a"`: "types",
		`"filter":"data.amount >"`: "filter", `"filter":"1 + 1"`: "filter", `"filter":"amount > 1"`: "filter",
		`"filter":"data.all(a, data.all(b, data.all(c, a + b == c)))"`: "filter",

		`"headers":{"Webhook-Signature":"x"}`: "headers", `"headers":{"A":"x\r\nB: y"}`: "headers", `"headers":{"a b":"x"}`: "headers",
		`"headers":{"Host":"x"}`: "headers", `"headers":{"Content-Length":"1"}`: "headers", `"headers":{"A":"x","a":"y"}`: "headers",

		`"secret":"not base64!"`: "secret", `"contract":"nonesuch"`: "contract", `"rate_limit":-1`: "rate_limit", `"ordred":true`: "ordred",
		`"client_certificate":{"certificate":"x","key":"y"}`: "client_certificate",

		oauth2(`"client_secret":"s"`): "oauth2.client_id", oauth2(`"client_id":"c"`): "oauth2.client_secret",
		oauth2(`"client_id":"c","client_secret":"s"`) + `,"headers":{"authorization":"x"}`: "oauth2",
	} {
		body := object(`"description":"changed"`, setting, url)
		if name == "url" {
			body = object(setting)
		}
		f.acme.Do("POST /v1/endpoints", body).WantProblem(422, name)
		f.acme.Do("PATCH /v1/endpoints/"+e.ID, body).WantProblem(422, name)
	}
	equal(t, "the endpoints", shown(), before)
}

func TestAnAccountHasOnlySoManyEndpoints(t *testing.T) {
	f := start(t, func(s *servertest.Server) { s.Config.Limits.MaxEndpoints = 1 })
	create := func(key string) servertest.Answer {
		return f.acme.Do("POST /v1/endpoints", object(field("url", f.receiver.URL)), "Idempotency-Key", key)
	}
	e := servertest.Decode[wire.Endpoint](create("one"))
	equal(t, "the same request", servertest.Decode[wire.Endpoint](create("one")).ID, e.ID)
	create("two").WantProblem(422, "--max-endpoints")
	f.acme.Do("DELETE /v1/endpoints/"+e.ID, "").Want(http.StatusNoContent)
	create("two").Want(http.StatusCreated)
}

func TestAnOmittedSettingStaysAndNullClearsIt(t *testing.T) {
	f := start(t)
	e := f.change(f.endpoint("/", `"types":["a"]`, `"filter":"false"`, `"rate_limit":5`), `"filter":null`)
	equal(t, "filter", e.Filter, "")
	equal(t, "rate limit", e.RateLimit, 5)
	sameOrder(t, "types", e.Types, []string{"a"})
	equal(t, "status", f.attempted(f.publish("a", `{}`), 1).Status, "succeeded")
}

func TestAPausedEndpointHoldsItsDeliveriesAcrossARestart(t *testing.T) {
	f := start(t)
	e := f.endpoint("/old")
	f.acme.Do("POST /v1/endpoints/"+e.ID+"/pause", "").Want(http.StatusOK)
	ids := f.publishMany(300)
	f.Restart()
	f.change(e, field("url", f.receiver.URL+"/new"))
	f.settle()
	equal(t, "pending", len(f.deliveries("status=pending")), 300)
	f.acme.Do("POST /v1/endpoints/"+e.ID+"/resume", "").Want(http.StatusOK)
	f.receiver.Wait(300)
	sameSet(t, "webhooks", f.received("/new"), ids)
}

func TestDeletingAnEndpointAbandonsItsDeliveriesAtOnce(t *testing.T) {
	f := start(t, servertest.FakeClock)
	e := f.endpoint("/")
	f.receiver.Status(http.StatusInternalServerError)
	f.attempted(f.publish("retrying", `{}`), 1)
	release := f.hang(http.StatusInternalServerError, func(servertest.Webhook) bool { return true })
	f.publish("under_way", `{}`)
	f.receiver.Wait(2)
	f.change(e, `"paused":true`)
	f.publish("held", `{}`)
	f.acme.Do("DELETE /v1/endpoints/"+e.ID, "").Want(http.StatusNoContent)
	f.await("status=abandoned", 2)
	release()
	for _, d := range f.await("status=abandoned", 3) {
		contains(t, d.Type, d.LastError, "deleted")
		f.Do("POST /v1/deliveries/"+d.ID+"/replay", "").WantProblem(409, "deleted")
	}
	equal(t, "requests", len(f.receiver.All()), 2)
}

func TestATestEventGoesToOneEndpointAndNotToTheFeed(t *testing.T) {
	f := start(t)
	e := f.endpoint("/tested", `"types":["other"]`, `"filter":"false"`)
	f.endpoint("/other")
	route := "POST /v1/endpoints/" + e.ID + "/test"
	body := func(request string) string {
		return f.attempted(servertest.Decode[wire.Published](f.acme.Do(route, request)).ID, 1).Body
	}
	contains(t, "a plain test", body(""), `"type":"endpoint.test"`)
	f.acme.Do(route, `{"type":"invoice.paid"}`).WantProblem(422, "type", "example")
	f.Do("PUT /v1/event-types/invoice.paid", `{"example":{"amount":1.10}}`).Want(http.StatusOK)
	contains(t, "the catalogue's example", body(`{"type":"invoice.paid"}`), `{"amount":1.10}`)
	f.change(e, `"contract":"extract"`)
	contains(t, "a contract of jobs", body(""), "analysis.succeeded")
	equal(t, "webhooks", len(f.received("/tested")), len(f.receiver.All()))
	equal(t, "the feed", len(get[wire.Feed](f, "/v1/feed?account=acme").Data), 0)
	f.change(e, `"disabled":true`)
	f.acme.Do(route, "").WantProblem(409, "disabled")
}

func TestAnAccountReachesOnlyItsOwn(t *testing.T) {
	f := start(t)
	endpoint := "/v1/endpoints/" + f.endpoint("/").ID
	d := f.attempted(f.publish("a", `{}`), 1)
	replay := servertest.Decode[wire.Replay](f.acme.Do("POST /v1/deliveries/replay", object(longAgo)))
	other := f.Account("other", `{}`)
	worker := f.As(servertest.Decode[wire.Key](f.Do("POST /v1/keys", `{"role":"worker"}`)).Key)
	for _, route := range []string{
		"GET " + endpoint, "PATCH " + endpoint, "DELETE " + endpoint, "GET " + endpoint + "/secret", "GET " + endpoint + "/public-key",
		"POST " + endpoint + "/pause", "POST " + endpoint + "/test", "POST " + endpoint + "/recover", "POST " + endpoint + "/secret/rotate",
		"GET /v1/events/" + d.Event, "GET /v1/deliveries/" + d.ID, "POST /v1/deliveries/" + d.ID + "/replay", "GET /v1/replays/" + replay.ID,
	} {
		other.Do(route, "{}").WantProblem(404)
		worker.Do(route, "{}").WantProblem(403)
	}
	for _, path := range []string{"/v1/endpoints", "/v1/events", "/v1/deliveries", "/v1/feed"} {
		contains(t, path, string(other.Do("GET "+path, "").Body), `"data":[]`)
		other.Do("GET "+path+"?account=acme", "").WantProblem(404)
		worker.Do("GET "+path, "").WantProblem(403)
	}
	equal(t, "replayed", servertest.Decode[wire.Replay](other.Do("POST /v1/deliveries/replay", object(longAgo, `"status":"succeeded"`))).Count, 0)
}
