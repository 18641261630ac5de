package endpoint_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestABadSettingIsRefusedByNameAndChangesNothing(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/")
	shown := func() string { return string(f.Acme.Do("GET /v1/endpoints", "").Body) }
	before, url := shown(), hooktest.Field("url", f.Receiver.URL)
	oauth2 := func(fields string) string {
		return `"oauth2":` + hooktest.Object(hooktest.Field("token_url", f.Receiver.URL), fields)
	}
	for setting, name := range map[string]string{
		`"url":""`: "url", `"url":"ftp://127.0.0.1/"`: "url",
		hooktest.Field("url", strings.Replace(f.Receiver.URL, "//", "//u:***@", 1)): "url",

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
		body := hooktest.Object(`"description":"changed"`, setting, url)
		if name == "url" {
			body = hooktest.Object(setting)
		}
		f.Acme.Do("POST /v1/endpoints", body).WantProblem(422, name)
		f.Acme.Do("PATCH /v1/endpoints/"+e.ID, body).WantProblem(422, name)
	}
	hooktest.Equal(t, "the endpoints", shown(), before)
}

func TestAnAccountHasOnlySoManyEndpoints(t *testing.T) {
	f := hooktest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxEndpoints = 1 })
	create := func(key string) servertest.Answer {
		return f.Acme.Do("POST /v1/endpoints", hooktest.Object(hooktest.Field("url", f.Receiver.URL)), "Idempotency-Key", key)
	}
	e := servertest.Decode[wire.Endpoint](create("one"))
	hooktest.Equal(t, "the same request", servertest.Decode[wire.Endpoint](create("one")).ID, e.ID)
	create("two").WantProblem(422, "--max-endpoints")
	f.Acme.Do("DELETE /v1/endpoints/"+e.ID, "").Want(http.StatusNoContent)
	create("two").Want(http.StatusCreated)
}

func TestAnOmittedSettingStaysAndNullClearsIt(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Change(f.Endpoint("/", `"types":["a"]`, `"filter":"false"`, `"rate_limit":5`), `"filter":null`)
	hooktest.Equal(t, "filter", e.Filter, "")
	hooktest.Equal(t, "rate limit", e.RateLimit, 5)
	hooktest.SameOrder(t, "types", e.Types, []string{"a"})
	hooktest.Equal(t, "status", f.Attempted(f.Publish("a", `{}`), 1).Status, "succeeded")
}

func TestAPausedEndpointHoldsItsDeliveriesAcrossARestart(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/old")
	f.Acme.Do("POST /v1/endpoints/"+e.ID+"/pause", "").Want(http.StatusOK)
	ids := f.PublishMany(300)
	f.Restart()
	f.Change(e, hooktest.Field("url", f.Receiver.URL+"/new"))
	f.Settle()
	hooktest.Equal(t, "pending", len(f.Deliveries("status=pending")), 300)
	f.Acme.Do("POST /v1/endpoints/"+e.ID+"/resume", "").Want(http.StatusOK)
	f.Receiver.Wait(300)
	hooktest.SameSet(t, "webhooks", f.Received("/new"), ids)
}

func TestDeletingAnEndpointAbandonsItsDeliveriesAtOnce(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	e := f.Endpoint("/")
	f.Receiver.Status(http.StatusInternalServerError)
	f.Attempted(f.Publish("retrying", `{}`), 1)
	release := f.Hang(http.StatusInternalServerError, func(servertest.Webhook) bool { return true })
	f.Publish("under_way", `{}`)
	f.Receiver.Wait(2)
	f.Change(e, `"paused":true`)
	f.Publish("held", `{}`)
	f.Acme.Do("DELETE /v1/endpoints/"+e.ID, "").Want(http.StatusNoContent)
	f.Await("status=abandoned", 2)
	release()
	for _, d := range f.Await("status=abandoned", 3) {
		hooktest.Contains(t, d.Type, d.LastError, "deleted")
		f.Do("POST /v1/deliveries/"+d.ID+"/replay", "").WantProblem(409, "deleted")
	}
	hooktest.Equal(t, "requests", len(f.Receiver.All()), 2)
}

func TestAnAccountReachesOnlyItsOwn(t *testing.T) {
	f := hooktest.Start(t)
	endpoint := "/v1/endpoints/" + f.Endpoint("/").ID
	d := f.Attempted(f.Publish("a", `{}`), 1)
	replay := servertest.Decode[wire.Replay](f.Acme.Do("POST /v1/deliveries/replay", hooktest.Object(hooktest.LongAgo)))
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
		hooktest.Contains(t, path, string(other.Do("GET "+path, "").Body), `"data":[]`)
		other.Do("GET "+path+"?account=acme", "").WantProblem(404)
		worker.Do("GET "+path, "").WantProblem(403)
	}
	hooktest.Equal(t, "replayed", servertest.Decode[wire.Replay](other.Do("POST /v1/deliveries/replay", hooktest.Object(hooktest.LongAgo, `"status":"succeeded"`))).Count, 0)
}
