package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestAnAnswerThatMaskingCutsInHalfIsRecordedAndAlerted(t *testing.T) {
	f := hooktest.Start(t, hooktest.WithOnce(t))
	f.Endpoint("/h?k=%A9abcdefgh", hooktest.Field("contract", "once"))
	f.Receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Location", "/éabcdefgh")
		w.WriteHeader(http.StatusFound)
	})
	f.Publish("a", `{}`)
	hooktest.Contains(t, "the error", f.Await("status=abandoned", 1)[0].LastError, "Location")
	hooktest.Equal(t, "alerts", len(f.Events("account="+wire.OperatorAccount)), 1)
	f.Settle()
}

func TestAnAlertThatCannotBeMadeHoldsUpNoOutcome(t *testing.T) {
	f := hooktest.Start(t, hooktest.WithOnce(t))
	f.Endpoint("/", hooktest.Field("contract", "once"))
	f.Exec("UPDATE ringback.accounts SET secrets = substr(secrets, 1, 30) WHERE id = '_operator'")
	f.Receiver.Status(http.StatusInternalServerError)
	f.PublishMany(5)
	f.Await("status=abandoned", 5)
	f.Settle()
}

func TestAnOutcomeThatTheDatabaseRefusesHoldsUpNoOther(t *testing.T) {
	f := hooktest.Start(t)
	f.Endpoint("/")
	refuse := "CREATE TRIGGER refuse BEFORE UPDATE ON deliveries WHEN new.type = 'refused' BEGIN SELECT raise(ABORT, 'refused'); END"
	if f.Config.Database != "" {
		refuse = "ALTER TABLE ringback.deliveries ADD CHECK (type <> 'refused' OR number = 0)"
	}
	f.Exec(refuse)
	f.PublishBatch(hooktest.EventJSON("a", `{}`), hooktest.EventJSON("refused", `{}`), hooktest.EventJSON("a", `{}`))
	f.Receiver.Wait(3)
	f.PublishMany(20)
	f.Await("status=succeeded", 22)
	f.StopWith("1 deliveries were not recorded")
}

func TestACallbackThatCannotBeReadHoldsUpNoOtherOfItsLane(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Receiver.Status(http.StatusInternalServerError)
	f.Attempted(f.Publish("damaged", `{}`, hooktest.Field("webhook_url", f.Receiver.URL)), 1)
	whole := f.Attempted(f.Publish("whole", `{}`, hooktest.Field("webhook_url", f.Receiver.URL)), 1)
	f.Exec("UPDATE ringback.deliveries SET callback = substr(callback, 1, 30) WHERE type = 'damaged'")
	f.Receiver.Status(http.StatusOK)
	hooktest.Equal(t, "the other's status", retry(f, whole).Status, wire.DeliverySucceeded)
	f.Nudge(time.Second, "the damaged one to end", func() bool { return len(f.Deliveries("status=abandoned")) == 1 })
	hooktest.Contains(t, "the error", f.Deliveries("status=abandoned")[0].LastError, "callback cannot be read")
}

func TestATokenInAPathIsShownToItsOwnerAndStoredNowhereInClear(t *testing.T) {
	f := hooktest.Start(t, hooktest.WithOnce(t))
	tokens := map[string]string{
		"/services/T0001/B0002/a1B2c3D4e5F6g7H8i9J0k1L2": "a1B2c3D4e5F6g7H8i9J0k1L2",
		"/hooks/catch/123456/q7x9z2w/":                   "q7x9z2w",
	}
	f.Receiver.Answer(func(w http.ResponseWriter, hook servertest.Webhook) {
		w.Header().Set("Location", "https://elsewhere.test"+hook.Path)
		http.Error(w, "Cannot POST "+hook.Path, http.StatusMovedPermanently)
	})
	f.Do("PUT /v1/accounts/acme", `{"contract":"once"}`).Want(http.StatusOK)
	for path := range tokens {
		f.Endpoint(path)
	}
	for path := range tokens {
		f.Publish("a", `{"clear":"a-visible-marker"}`, hooktest.Field("webhook_url", f.Receiver.URL+path))
	}
	for _, d := range f.Await("account=acme&status=abandoned", 6) {
		if tokens[strings.TrimPrefix(d.URL, f.Receiver.URL)] == "" {
			t.Errorf("the log shows %s", d.URL)
		}
	}
	hooktest.Equal(t, "the event's data is found", f.Stores("a-visible-marker"), true)
	for _, token := range tokens {
		hooktest.Equal(t, token+" is stored", f.Stores(token), false)
	}
}

func TestEndlessReplaysGrowNeitherTheLogNorTheAlertsWithoutEnd(t *testing.T) {
	f := hooktest.Start(t, hooktest.WithOnce(t))
	f.Endpoint("/", hooktest.Field("contract", "once"))
	f.Receiver.Status(http.StatusBadRequest)
	d := f.Attempted(f.Publish("a", `{}`), 1)
	for n := range int64(40) {
		f.Acme.Do("POST /v1/deliveries/"+d.ID+"/replay", "").Want(http.StatusAccepted)
		servertest.Eventually(t, "the attempt", func() bool { return f.Deliveries("")[0].AttemptCount == n+2 })
	}
	attempts := hooktest.Get[wire.DeliveryDetail](f, "/v1/deliveries/"+d.ID).Attempts
	hooktest.Equal(t, "the attempts kept", fmt.Sprint(len(attempts), " from ", attempts[0].Number), "30 from 12")
	hooktest.Equal(t, "alerts", len(f.Events("account="+wire.OperatorAccount)), 30)
}
