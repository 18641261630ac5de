package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func (f *fixture) reload(e wire.Endpoint) wire.Endpoint {
	f.t.Helper()
	return get[wire.Endpoint](f, "/v1/endpoints/"+e.ID)
}

func TestAnEndpointIsDisabledAfterFiveDaysOfNothingButFailure(t *testing.T) {
	f := start(t, servertest.FakeClock, withOnce(t))
	e := f.endpoint("/", `"contract":"once"`)
	after := func(wait time.Duration, status int) wire.Endpoint {
		f.Clock.Advance(wait)
		f.receiver.Status(status)
		f.attempted(f.publish("a", `{}`), 1)
		return f.reload(e)
	}
	equal(t, "failing since", after(0, 500).FailingSince.String(), wire.At(f.Clock.Now()).String())
	equal(t, "a success clears it", after(100*time.Hour, 200).FailingSince.IsZero(), true)
	after(time.Hour, 500)
	f.Restart()
	equal(t, "disabled early", after(119*time.Hour, 500).Disabled, false)
	contains(t, "reason", after(time.Hour, 500).DisabledReason, "every attempt has failed since")
	f.change(e, `"disabled":false`)
	equal(t, "disabled again at once", after(time.Hour, 500).Disabled, false)
}

func TestGoneDisablesAnEndpointAndRecoverSendsWhatItMissed(t *testing.T) {
	f := start(t, servertest.FakeClock)
	e := f.endpoint("/", `"types":["invoice.*"]`)
	f.attempted(f.publish("invoice.had", `{}`), 1)
	f.receiver.Status(http.StatusInternalServerError)
	retrying := f.attempted(f.publish("invoice.retrying", `{}`), 1).Event
	f.receiver.Status(http.StatusGone)
	gone := f.attempted(f.publish("invoice.gone", `{}`), 1)
	equal(t, "status", gone.Status, "abandoned")
	contains(t, "reason", f.reload(e).DisabledReason, "410")
	skipped := f.publish("invoice.skipped", `{}`)
	f.publish("unwanted", `{}`)
	equal(t, "fate", f.fates(skipped)[e.ID], "disabled")
	f.nudge(time.Second, "the retry to be given up", func() bool { return len(f.deliveries("status=abandoned")) == 2 })
	equal(t, "requests", len(f.receiver.All()), 3)

	route := "POST /v1/endpoints/" + e.ID + "/recover"
	f.acme.Do(route, object(longAgo)).WantProblem(409, "disabled")
	f.acme.Do("POST /v1/deliveries/"+gone.ID+"/replay", "").WantProblem(409, "disabled")
	equal(t, "a dry run", f.replay(route, longAgo, `"dry_run":true`).Count, 3)
	f.receiver.Status(http.StatusOK)
	f.change(e, `"disabled":false`, `"ordered":true`)
	f.acme.Do(route, `{}`).WantProblem(422, "since")
	equal(t, "queued", f.finished(f.replay(route, longAgo)).Queued, 3)
	f.await("status=succeeded", 4)
	sameOrder(t, "recovered", f.received("/")[3:], []string{retrying, gone.Event, skipped})
	equal(t, "fate", f.fates(skipped)[e.ID], "sent")
	equal(t, "a second recovery", f.replay(route, longAgo).Count, 0)
}

func TestTheOperatorIsAlertedBySignedWebhooks(t *testing.T) {
	operator := servertest.NewReceiver(t)
	f := start(t)
	secret := addEndpoint(f.Caller, operator.URL, field("account", wire.OperatorAccount)).Secret
	e := f.endpoint("/?token=hunter2")
	f.receiver.Status(http.StatusGone)
	d := f.attempted(f.publish("a", `{}`), 1)
	alerts := map[string]wire.Alert{}
	for _, w := range operator.Wait(2) {
		var body struct {
			Type string     `json:"type"`
			Data wire.Alert `json:"data"`
		}
		equal(t, "verified", verifyStandard(secret, w), nil)
		equal(t, "decoded", json.Unmarshal(w.Body, &body), nil)
		contains(t, "message", body.Data.Message, "410")
		body.Data.Message = ""
		alerts[body.Type] = body.Data
	}
	want := wire.Alert{Account: "acme", Endpoint: e.ID, URL: f.receiver.URL + "/?token=***"}
	equal(t, "disabled", alerts["endpoint.disabled"], want)
	want.Delivery, want.Event = d.ID, d.Event
	equal(t, "abandoned", alerts["delivery.abandoned"], want)
}

func TestAFailedAlertRaisesNoOther(t *testing.T) {
	f := start(t)
	operator := addEndpoint(f.Caller, f.receiver.URL, field("account", wire.OperatorAccount))
	f.receiver.Status(http.StatusGone)
	f.publish("a", `{}`, field("webhook_url", f.receiver.URL))
	f.await("status=abandoned", 2)
	equal(t, "disabled", f.reload(operator).Disabled, true)
	equal(t, "alerts", len(f.events("account="+wire.OperatorAccount)), 1)
}
