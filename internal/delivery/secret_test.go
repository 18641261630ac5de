package delivery_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripe "github.com/stripe/stripe-go/v85/webhook"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// verifyStandard ignores the timestamp's age, so that it serves on a fake clock.
func verifyStandard(secret string, w servertest.Webhook) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.VerifyIgnoringTimestamp(w.Body, w.Header)
}

// sample publishes an event and returns its webhook.
func (f *fixture) sample() servertest.Webhook {
	f.t.Helper()
	before := len(f.receiver.All())
	f.attempted(f.publish("invoice.paid", `{"amount":100}`), 1)
	return f.receiver.Wait(before + 1)[before]
}

func TestOutsideLibrariesVerifyRealWebhooksAndRejectAChangedByte(t *testing.T) {
	t.Parallel()
	for name, verify := range map[string]func(string, servertest.Webhook) error{
		"standard": func(secret string, w servertest.Webhook) error {
			verifier, err := standardwebhooks.NewWebhook(secret)
			if err != nil {
				return err
			}
			return verifier.Verify(w.Body, w.Header)
		},
		"stripe": func(secret string, w servertest.Webhook) error {
			_, err := stripe.ConstructEvent(w.Body, w.Header.Get("Stripe-Signature"), secret)
			return err
		},
		"github": func(secret string, w servertest.Webhook) error {
			r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(w.Body))
			r.Header = w.Header
			_, err := github.ValidatePayload(r, []byte(secret))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, func(s *servertest.Server) { s.Config.Contracts = "../../examples/contracts" })
			e := f.endpoint("/", field("contract", name))
			w := f.sample()
			equal(t, "as sent", verify(e.Secret, w), nil)
			w.Body = bytes.Replace(w.Body, []byte(`"amount":100`), []byte(`"amount":101`), 1)
			equal(t, "rejected when changed", verify(e.Secret, w) != nil, true)
		})
	}
}

func TestBothSecretsSignDuringARotationsGrace(t *testing.T) {
	f := start(t, servertest.FakeClock)
	e := f.endpoint("/", field("secret", knownSecret))
	rotate := "POST /v1/endpoints/" + e.ID + "/secret/rotate"
	signs := func(secret string) bool { return verifyStandard(secret, f.sample()) == nil }
	equal(t, "the imported secret signs", signs(knownSecret), true)

	second := servertest.Decode[wire.Secret](f.acme.Do(rotate, ""))
	equal(t, "grace", second.PreviousExpiresAt.Sub(f.Clock.Now()), 24*time.Hour)
	equal(t, "shown", get[wire.Secret](f, "/v1/endpoints/"+e.ID+"/secret").Secret, second.Secret)
	f.Clock.Advance(23 * time.Hour)
	f.Restart()
	equal(t, "both sign", signs(knownSecret) && signs(second.Secret), true)
	f.Clock.Advance(time.Hour)
	equal(t, "only the new one signs", !signs(knownSecret) && signs(second.Secret), true)

	f.acme.Do(rotate, `{"secret":"not base64!"}`).WantProblem(422, "secret")
	f.acme.Do(rotate, `{"grace_seconds":-1}`).WantProblem(422, "grace_seconds")
	f.acme.Do(rotate, object(field("secret", knownSecret), `"grace_seconds":0`)).Want(http.StatusOK)
	equal(t, "without grace", signs(knownSecret) && !signs(second.Secret), true)
}

func TestAnEndpointShowsTheSecretThatReallySigns(t *testing.T) {
	f := start(t)
	e := f.endpoint("/", `"contract":"extract"`)
	equal(t, "secret", e.Secret, get[wire.Secret](f, "/v1/accounts/acme/secret").Secret)
	rotated := servertest.Decode[wire.Secret](f.acme.Do("POST /v1/endpoints/"+e.ID+"/secret/rotate", ""))
	equal(t, "rotated", rotated.Secret, get[wire.Secret](f, "/v1/accounts/acme/secret").Secret)
}

func TestThePublicKeyVerifiesEd25519Signatures(t *testing.T) {
	f := start(t)
	e := f.endpoint("/", `"algorithm":"ed25519"`)
	f.acme.Do("POST /v1/endpoints/"+e.ID+"/secret/rotate", "").Want(http.StatusOK)
	keys := get[wire.PublicKey](f, "/v1/endpoints/"+e.ID+"/public-key")
	equal(t, "the previous key", keys.PreviousPublicKey, e.PublicKey)

	decode := func(s, prefix string) []byte {
		b, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(s, prefix))
		equal(t, "decoding "+s, err, nil)
		return b
	}
	w := f.sample()
	signed := idOf(w) + "." + w.Header.Get("Webhook-Timestamp") + "." + string(w.Body)
	signatures := strings.Fields(w.Header.Get("Webhook-Signature"))
	for i, key := range []string{keys.PublicKey, keys.PreviousPublicKey} {
		equal(t, "verified", ed25519.Verify(decode(key, "whpk_"), []byte(signed), decode(signatures[i], "v1a,")), true)
	}
	f.Do("GET /v1/endpoints/"+f.endpoint("/hmac").ID+"/public-key", "").WantProblem(404, "ed25519")
}
