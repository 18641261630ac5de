package webhook_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	official "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripe "github.com/stripe/stripe-go/v85/webhook"

	"github.com/ringback-dev/ringback/webhook"
)

var body = []byte(`{"n":1}`)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func signed(s *webhook.Signer, at time.Time) http.Header {
	h := http.Header{}
	s.Sign(h, "id-1", at, body)
	return h
}

func TestEveryFormatVerifiesOnlyWhatWasSignedRecently(t *testing.T) {
	secret, key := webhook.NewSecret(), webhook.NewSigningKey()
	public := webhook.PublicKey(must(webhook.ParseSigningKey(key)))
	for name, f := range map[string]struct {
		signer, stranger *webhook.Signer
		verifier         *webhook.Verifier
	}{
		"v1":          {must(webhook.NewStandardSigner(secret)), must(webhook.NewStandardSigner(webhook.NewSecret())), must(webhook.NewStandard(strings.TrimRight(secret, "=")))},
		"v1a":         {must(webhook.NewStandardSigner(key)), must(webhook.NewStandardSigner(webhook.NewSigningKey())), must(webhook.NewStandard(public))},
		"v1a by whsk": {must(webhook.NewStandardSigner(key)), must(webhook.NewStandardSigner(secret)), must(webhook.NewStandard(key))},
		"timestamped": {must(webhook.NewTimestampedSigner("Sig", "s ")), must(webhook.NewTimestampedSigner("Sig", "s")), must(webhook.NewTimestamped("sig", "s "))},
	} {
		now := time.Unix(1_800_000_000, 0)
		f.verifier.Now = func() time.Time { return now }
		for what, c := range map[string]struct {
			header http.Header
			body   []byte
			want   error
		}{
			"fresh":           {signed(f.signer, now), body, nil},
			"at the limit":    {signed(f.signer, now.Add(-5*time.Minute)), body, nil},
			"old":             {signed(f.signer, now.Add(-301*time.Second)), body, webhook.ErrTooOld},
			"early":           {signed(f.signer, now.Add(301*time.Second)), body, webhook.ErrTooNew},
			"in milliseconds": {signed(f.signer, time.Unix(now.UnixMilli(), 0)), body, webhook.ErrTooNew},
			"changed byte":    {signed(f.signer, now), []byte(`{"n":2}`), webhook.ErrBadSignature},
			"another secret":  {signed(f.stranger, now), body, webhook.ErrBadSignature},
			"unsigned":        {http.Header{}, body, webhook.ErrMissingHeader},
		} {
			if err := f.verifier.Verify(c.header, c.body); !errors.Is(err, c.want) {
				t.Errorf("%s, %s: got %v, want %v", name, what, err, c.want)
			}
		}
		f.verifier.Tolerance = 0
		if err := f.verifier.Verify(signed(f.signer, now.AddDate(-1, 0, 0)), body); err != nil {
			t.Errorf("%s with the time check off: %v", name, err)
		}
	}
}

func TestAgreesWithOutsideLibraries(t *testing.T) {
	secret := webhook.NewSecret()
	if err := must(official.NewWebhook(secret)).Verify(body, signed(must(webhook.NewStandardSigner(secret)), time.Now())); err != nil {
		t.Error(err)
	}
	header := signed(must(webhook.NewTimestampedSigner("Sig", secret)), time.Now())
	if err := stripe.ValidatePayload(body, header.Get("Sig"), secret); err != nil {
		t.Error(err)
	}
}

func TestStandardHeaders(t *testing.T) {
	secret := webhook.NewSecret()
	good := signed(must(webhook.NewStandardSigner(secret)), time.Now())
	at, signature := good.Get("Webhook-Timestamp"), good.Get("Webhook-Signature")
	for what, c := range map[string]struct {
		family, id, at, signature string
		want                      error
	}{
		"svix names":       {"svix", "id-1", at, signature, nil},
		"one among others": {"webhook", "id-1", at, "v1,AAAA v2,x junk " + signature, nil},
		"another id":       {"webhook", "id-2", at, signature, webhook.ErrBadSignature},
		"empty signature":  {"webhook", "id-1", at, "v1,", webhook.ErrBadSignature},
		"no id":            {"webhook", "", at, signature, webhook.ErrMissingHeader},
		"a date":           {"webhook", "id-1", "2027-01-01", signature, webhook.ErrMalformedHeader},
		"too many":         {"webhook", "id-1", at, strings.Repeat("v1,AAAA ", 16) + signature, webhook.ErrMalformedHeader},
	} {
		h := http.Header{}
		h.Set(c.family+"-id", c.id)
		h.Set(c.family+"-timestamp", c.at)
		h.Set(c.family+"-signature", c.signature)
		if err := must(webhook.NewStandard(secret)).Verify(h, body); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", what, err, c.want)
		}
	}
}

func TestTimestampedHeader(t *testing.T) {
	at, v1, _ := strings.Cut(signed(must(webhook.NewTimestampedSigner("Sig", "s")), time.Now()).Get("Sig"), ",")
	for value, want := range map[string]error{
		at + ",v1=00," + v1 + ",v0=zz": nil,
		v1 + ", " + at:                 nil,
		at:                             webhook.ErrMalformedHeader,
		v1:                             webhook.ErrMalformedHeader,
		"t=now," + v1:                  webhook.ErrMalformedHeader,
		at + "0," + v1:                 webhook.ErrBadSignature,
	} {
		if err := must(webhook.NewTimestamped("Sig", "s")).Verify(http.Header{"Sig": {value}}, body); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", value, err, want)
		}
	}
}

func TestSecretsOfTheWrongFormAreRefused(t *testing.T) {
	mismatched := "whsk_" + base64.StdEncoding.EncodeToString(make([]byte, 64))
	for _, secret := range []string{"", "whsec_", "hunter2", "my-secret", "whsec_no good", "whsk_AAAA", mismatched, "whpk_AAAA"} {
		if _, err := webhook.NewStandard(secret); err == nil || !strings.Contains(err.Error(), "base64") {
			t.Errorf("%q: got %v", secret, err)
		}
	}
	public := webhook.PublicKey(must(webhook.ParseSigningKey(webhook.NewSigningKey())))
	if _, err := webhook.NewStandardSigner(public); err == nil {
		t.Error("a public key was taken for signing")
	}
	if _, err := webhook.NewTimestamped("Sig", ""); err == nil {
		t.Error("an empty secret was taken")
	}
}

func TestHandlerPassesOnOnlyVerifiedRequests(t *testing.T) {
	secret := webhook.NewSecret()
	verifier := must(webhook.NewStandard(secret))
	verifier.MaxBodyBytes = 10
	echo := verifier.Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	for _, c := range []struct {
		body, answer string
		status       int
	}{
		{`{"n":1}`, `{"n":1}`, 200},
		{`{"n":2}`, "no signature matches", 401},
		{`{"n":1000000}`, "over 10 bytes", 413},
	} {
		r, w := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewBufferString(c.body)), httptest.NewRecorder()
		r.Header = signed(must(webhook.NewStandardSigner(secret)), time.Now())
		echo.ServeHTTP(w, r)
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.answer) {
			t.Errorf("%s: got %d %s", c.body, w.Code, w.Body)
		}
	}
}
