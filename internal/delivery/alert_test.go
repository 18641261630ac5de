package delivery_test

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestTheOperatorIsAlertedBySignedWebhooks(t *testing.T) {
	operator := servertest.NewReceiver(t)
	f := hooktest.Start(t)
	secret := hooktest.AddEndpoint(f.Caller, operator.URL, hooktest.Field("account", wire.OperatorAccount)).Secret
	e := f.Endpoint("/?token=hunter2")
	f.Receiver.Status(http.StatusGone)
	d := f.Attempted(f.Publish("a", `{}`), 1)
	alerts := map[string]wire.Alert{}
	for _, w := range operator.Wait(2) {
		var body struct {
			Type string     `json:"type"`
			Data wire.Alert `json:"data"`
		}
		hooktest.Equal(t, "verified", hooktest.VerifyStandard(secret, w), nil)
		hooktest.Equal(t, "decoded", json.Unmarshal(w.Body, &body), nil)
		hooktest.Contains(t, "message", body.Data.Message, "410")
		body.Data.Message = ""
		alerts[body.Type] = body.Data
	}
	want := wire.Alert{Account: "acme", Endpoint: e.ID, URL: f.Receiver.URL + "/?token=***"}
	hooktest.Equal(t, "disabled", alerts["endpoint.disabled"], want)
	want.Delivery, want.Event = d.ID, d.Event
	hooktest.Equal(t, "abandoned", alerts["delivery.abandoned"], want)
}

func TestAFailedAlertRaisesNoOther(t *testing.T) {
	f := hooktest.Start(t)
	operator := hooktest.AddEndpoint(f.Caller, f.Receiver.URL, hooktest.Field("account", wire.OperatorAccount))
	f.Receiver.Status(http.StatusGone)
	f.Publish("a", `{}`, hooktest.Field("webhook_url", f.Receiver.URL))
	f.Await("status=abandoned", 2)
	hooktest.Equal(t, "disabled", f.Reload(operator).Disabled, true)
	hooktest.Equal(t, "alerts", len(f.Events("account="+wire.OperatorAccount)), 1)
}
