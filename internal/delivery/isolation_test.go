package delivery_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestAnAnswerThatMaskingCutsInHalfIsRecordedAndAlerted(t *testing.T) {
	f := start(t, withOnce(t))
	f.endpoint("/h?k=%A9abcdefgh", field("contract", "once"))
	f.receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Location", "/éabcdefgh")
		w.WriteHeader(http.StatusFound)
	})
	f.publish("a", `{}`)
	contains(t, "the error", f.await("status=abandoned", 1)[0].LastError, "Location")
	equal(t, "alerts", len(f.events("account="+wire.OperatorAccount)), 1)
	f.settle()
}

func TestAnAlertThatCannotBeMadeHoldsUpNoOutcome(t *testing.T) {
	f := start(t, withOnce(t))
	f.endpoint("/", field("contract", "once"))
	f.Exec("UPDATE ringback.accounts SET secrets = substr(secrets, 1, 30) WHERE id = '_operator'")
	f.receiver.Status(http.StatusInternalServerError)
	f.publishMany(5)
	f.await("status=abandoned", 5)
	f.settle()
}

func TestAnOutcomeThatTheDatabaseRefusesHoldsUpNoOther(t *testing.T) {
	f := start(t)
	f.endpoint("/")
	refuse := "CREATE TRIGGER refuse BEFORE UPDATE ON deliveries WHEN new.type = 'refused' BEGIN SELECT raise(ABORT, 'refused'); END"
	if f.Config.Database != "" {
		refuse = "ALTER TABLE ringback.deliveries ADD CHECK (type <> 'refused' OR number = 0)"
	}
	f.Exec(refuse)
	f.publishBatch(event("a", `{}`), event("refused", `{}`), event("a", `{}`))
	f.receiver.Wait(3)
	f.publishMany(20)
	f.await("status=succeeded", 22)
	f.StopWith("1 deliveries were not recorded")
}

func TestACallbackThatCannotBeReadHoldsUpNoOtherOfItsLane(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.receiver.Status(http.StatusInternalServerError)
	f.attempted(f.publish("damaged", `{}`, field("webhook_url", f.receiver.URL)), 1)
	whole := f.attempted(f.publish("whole", `{}`, field("webhook_url", f.receiver.URL)), 1)
	f.Exec("UPDATE ringback.deliveries SET callback = substr(callback, 1, 30) WHERE type = 'damaged'")
	f.receiver.Status(http.StatusOK)
	equal(t, "the other's status", f.retry(whole).Status, wire.DeliverySucceeded)
	f.nudge(time.Second, "the damaged one to end", func() bool { return len(f.deliveries("status=abandoned")) == 1 })
	contains(t, "the error", f.deliveries("status=abandoned")[0].LastError, "callback cannot be read")
}

func TestACustomersIdempotencyKeyIsNotTheOperators(t *testing.T) {
	f := start(t)
	job := servertest.Decode[wire.Job](f.acme.Do("POST /v1/jobs", `{}`, "Idempotency-Key", "order-1"))
	first := f.publishBatch(event("a", `{}`), event("a", `{}`, field("idempotency_key", "order-1")))[1]
	again := servertest.Decode[wire.Published](f.Do("POST /v1/events", event("a", `{}`), "Idempotency-Key", "order-1"))
	equal(t, "the operator's repeat", again.ID, first)
	equal(t, "the customer's repeat", servertest.Decode[wire.Job](f.acme.Do("POST /v1/jobs", `{}`, "Idempotency-Key", "order-1")).ID, job.ID)
	f.acme.Do("POST /v1/jobs", `{}`, "Idempotency-Key", "operator\torder-1").WantProblem(http.StatusUnprocessableEntity, "control character")
}

func TestATokenInAPathIsShownToItsOwnerAndStoredNowhereInClear(t *testing.T) {
	f := start(t, withOnce(t))
	tokens := map[string]string{
		"/services/T0001/B0002/a1B2c3D4e5F6g7H8i9J0k1L2": "a1B2c3D4e5F6g7H8i9J0k1L2",
		"/hooks/catch/123456/q7x9z2w/":                   "q7x9z2w",
	}
	f.receiver.Answer(func(w http.ResponseWriter, hook servertest.Webhook) {
		w.Header().Set("Location", "https://elsewhere.test"+hook.Path)
		http.Error(w, "Cannot POST "+hook.Path, http.StatusMovedPermanently)
	})
	f.Do("PUT /v1/accounts/acme", `{"contract":"once"}`).Want(http.StatusOK)
	for path := range tokens {
		f.endpoint(path)
	}
	for path := range tokens {
		f.publish("a", `{"clear":"a-visible-marker"}`, field("webhook_url", f.receiver.URL+path))
	}
	for _, d := range f.await("account=acme&status=abandoned", 6) {
		if tokens[strings.TrimPrefix(d.URL, f.receiver.URL)] == "" {
			t.Errorf("the log shows %s", d.URL)
		}
	}
	equal(t, "the event's data is found", f.Stores("a-visible-marker"), true)
	for _, token := range tokens {
		equal(t, token+" is stored", f.Stores(token), false)
	}
}

func TestEndlessReplaysGrowNeitherTheLogNorTheAlertsWithoutEnd(t *testing.T) {
	f := start(t, withOnce(t))
	f.endpoint("/", field("contract", "once"))
	f.receiver.Status(http.StatusBadRequest)
	d := f.attempted(f.publish("a", `{}`), 1)
	for n := range int64(40) {
		f.acme.Do("POST /v1/deliveries/"+d.ID+"/replay", "").Want(http.StatusAccepted)
		servertest.Eventually(t, "the attempt", func() bool { return f.deliveries("")[0].AttemptCount == n+2 })
	}
	attempts := get[wire.DeliveryDetail](f, "/v1/deliveries/"+d.ID).Attempts
	equal(t, "the attempts kept", fmt.Sprint(len(attempts), " from ", attempts[0].Number), "30 from 12")
	equal(t, "alerts", len(f.events("account="+wire.OperatorAccount)), 30)
}

func TestACustomersCallbacksHaveALimitOfOrigins(t *testing.T) {
	f := start(t)
	f.acme.Submit(object(field("webhook_url", f.receiver.URL)))
	f.Exec(`WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 9999)
		INSERT INTO ringback.deliveries (event, lane, salt, account, type, contract, url, status, due)
		SELECT 0, -i, 0, 'acme', 'a', 0, '', 'succeeded', -1 FROM n`)
	f.Exec("INSERT INTO ringback.streams (lane, type, account) SELECT lane, type, account FROM ringback.deliveries WHERE event = 0")
	late := func(port int) string {
		return object(field("webhook_url", fmt.Sprint("http://127.0.0.1:", port)), `"webhook_events":["job.succeeded"]`)
	}
	f.acme.Submit(late(1))
	f.acme.Do("POST /v1/jobs", late(2)).WantProblem(http.StatusTooManyRequests, "10000 origins")
	f.acme.Submit(object(field("webhook_url", f.receiver.URL+"/another/path")))
	f.Account("other", `{}`).Submit(late(2))
}

func TestAnOAuthTokenOfAnySizeIsNotTaken(t *testing.T) {
	f := start(t)
	tokens := servertest.NewReceiver(t)
	tokens.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"%s"}`, strings.Repeat("a", 20_000))
	})
	f.endpoint("/", `"oauth2":`+object(field("token_url", tokens.URL), `"client_id":"c","client_secret":"s"`))
	contains(t, "the error", f.attempted(f.publish("a", `{}`), 1).LastError, "the token is longer than")
}

func TestAClientKeyThatWouldMakeEachHandshakeCostlyIsRefused(t *testing.T) {
	f := start(t)
	key := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: make([]byte, 9000)}))
	certificate := `"client_certificate":` + object(field("certificate", "x"), field("key", key))
	f.acme.Do("POST /v1/endpoints", object(field("url", f.receiver.URL), certificate)).WantProblem(http.StatusUnprocessableEntity, "too large")
}
