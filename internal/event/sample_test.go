package event_test

import (
	"net/http"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestATestEventGoesToOneEndpointAndNotToTheFeed(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/tested", `"types":["other"]`, `"filter":"false"`)
	f.Endpoint("/other")
	route := "POST /v1/endpoints/" + e.ID + "/test"
	body := func(request string) string {
		return f.Attempted(servertest.Decode[wire.Published](f.Acme.Do(route, request)).ID, 1).Body
	}
	hooktest.Contains(t, "a plain test", body(""), `"type":"endpoint.test"`)
	f.Acme.Do(route, `{"type":"invoice.paid"}`).WantProblem(422, "type", "example")
	f.Do("PUT /v1/event-types/invoice.paid", `{"example":{"amount":1.10}}`).Want(http.StatusOK)
	hooktest.Contains(t, "the catalogue's example", body(`{"type":"invoice.paid"}`), `{"amount":1.10}`)
	f.Change(e, `"contract":"extract"`)
	hooktest.Contains(t, "a contract of jobs", body(""), "analysis.succeeded")
	hooktest.Equal(t, "webhooks", len(f.Received("/tested")), len(f.Receiver.All()))
	hooktest.Equal(t, "the feed", len(hooktest.Get[wire.Feed](f, "/v1/feed?account=acme").Data), 0)
	f.Change(e, `"disabled":true`)
	f.Acme.Do(route, "").WantProblem(409, "disabled")
}
