package endpoint_test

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

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// sample publishes an event and returns its webhook.
func sample(f *hooktest.Fixture) servertest.Webhook {
	f.T.Helper()
	before := len(f.Receiver.All())
	f.Attempted(f.Publish("invoice.paid", `{"amount":100}`), 1)
	return f.Receiver.Wait(before + 1)[before]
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
			f := hooktest.Start(t, func(s *servertest.Server) { s.Config.Contracts = "../../examples/contracts" })
			e := f.Endpoint("/", hooktest.Field("contract", name))
			w := sample(f)
			hooktest.Equal(t, "as sent", verify(e.Secret, w), nil)
			w.Body = bytes.Replace(w.Body, []byte(`"amount":100`), []byte(`"amount":101`), 1)
			hooktest.Equal(t, "rejected when changed", verify(e.Secret, w) != nil, true)
		})
	}
}

func TestBothSecretsSignDuringARotationsGrace(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	e := f.Endpoint("/", hooktest.Field("secret", hooktest.KnownSecret))
	rotate := "POST /v1/endpoints/" + e.ID + "/secret/rotate"
	signs := func(secret string) bool { return hooktest.VerifyStandard(secret, sample(f)) == nil }
	hooktest.Equal(t, "the imported secret signs", signs(hooktest.KnownSecret), true)

	second := servertest.Decode[wire.Secret](f.Acme.Do(rotate, ""))
	hooktest.Equal(t, "grace", second.PreviousExpiresAt.Sub(f.Clock.Now()), 24*time.Hour)
	hooktest.Equal(t, "shown", hooktest.Get[wire.Secret](f, "/v1/endpoints/"+e.ID+"/secret").Secret, second.Secret)
	f.Clock.Advance(23 * time.Hour)
	f.Restart()
	hooktest.Equal(t, "both sign", signs(hooktest.KnownSecret) && signs(second.Secret), true)
	f.Clock.Advance(time.Hour)
	hooktest.Equal(t, "only the new one signs", !signs(hooktest.KnownSecret) && signs(second.Secret), true)

	f.Acme.Do(rotate, `{"secret":"not base64!"}`).WantProblem(422, "secret")
	f.Acme.Do(rotate, `{"grace_seconds":-1}`).WantProblem(422, "grace_seconds")
	f.Acme.Do(rotate, hooktest.Object(hooktest.Field("secret", hooktest.KnownSecret), `"grace_seconds":0`)).Want(http.StatusOK)
	hooktest.Equal(t, "without grace", signs(hooktest.KnownSecret) && !signs(second.Secret), true)
}

func TestAnEndpointShowsTheSecretThatReallySigns(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/", `"contract":"extract"`)
	hooktest.Equal(t, "secret", e.Secret, hooktest.Get[wire.Secret](f, "/v1/accounts/acme/secret").Secret)
	rotated := servertest.Decode[wire.Secret](f.Acme.Do("POST /v1/endpoints/"+e.ID+"/secret/rotate", ""))
	hooktest.Equal(t, "rotated", rotated.Secret, hooktest.Get[wire.Secret](f, "/v1/accounts/acme/secret").Secret)
}

func TestThePublicKeyVerifiesEd25519Signatures(t *testing.T) {
	f := hooktest.Start(t)
	e := f.Endpoint("/", `"algorithm":"ed25519"`)
	f.Acme.Do("POST /v1/endpoints/"+e.ID+"/secret/rotate", "").Want(http.StatusOK)
	keys := hooktest.Get[wire.PublicKey](f, "/v1/endpoints/"+e.ID+"/public-key")
	hooktest.Equal(t, "the previous key", keys.PreviousPublicKey, e.PublicKey)

	decode := func(s, prefix string) []byte {
		b, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(s, prefix))
		hooktest.Equal(t, "decoding "+s, err, nil)
		return b
	}
	w := sample(f)
	signed := hooktest.IDOf(w) + "." + w.Header.Get("Webhook-Timestamp") + "." + string(w.Body)
	signatures := strings.Fields(w.Header.Get("Webhook-Signature"))
	for i, key := range []string{keys.PublicKey, keys.PreviousPublicKey} {
		hooktest.Equal(t, "verified", ed25519.Verify(decode(key, "whpk_"), []byte(signed), decode(signatures[i], "v1a,")), true)
	}
	f.Do("GET /v1/endpoints/"+f.Endpoint("/hmac").ID+"/public-key", "").WantProblem(404, "ed25519")
}
