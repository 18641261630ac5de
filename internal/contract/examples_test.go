package contract

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-github/v93/github"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripe "github.com/stripe/stripe-go/v85/webhook"

	"github.com/ringback-dev/ringback/webhook"
)

const examplesDir = "../../examples/contracts"

func TestOutsideLibrariesVerifyAndRejectAChangedByte(t *testing.T) {
	set, previous := must(Load(examplesDir)), NewSecret()
	standard := func(secret string, h http.Header, body []byte) error {
		return must(standardwebhooks.NewWebhook(secret)).Verify(body, h)
	}
	timestamped := func(name string) func(string, http.Header, []byte) error {
		return func(secret string, h http.Header, body []byte) error {
			return must(webhook.NewTimestamped(name, secret)).Verify(h, body)
		}
	}
	for name, verify := range map[string]func(secret string, h http.Header, body []byte) error{
		"standard":  standard,
		"svix":      standard,
		"acme":      standard,
		"accessful": timestamped("X-Accessful-Signature"),
		"extract":   timestamped("Extract-Signature"),
		"stripe": func(secret string, h http.Header, body []byte) error {
			event, err := stripe.ConstructEvent(body, h.Get("Stripe-Signature"), secret)
			if err == nil && (event.Type != "job.succeeded" || event.GetObjectValue("id") != "j1" || event.Created != 1798859045) {
				return fmt.Errorf("read as %+v", event)
			}
			return err
		},
		"github": func(secret string, h http.Header, body []byte) error {
			r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body))
			r.Header = h
			if github.WebHookType(r) != "job.succeeded" || github.DeliveryID(r) != deliveryID {
				return fmt.Errorf("headers %v", h)
			}
			if _, err := github.ValidatePayload(r, []byte(secret)); err != nil {
				return err
			}
			return github.ValidateSignature(h.Get("X-Hub-Signature"), body, []byte(secret))
		},
	} {
		c, m := must(set.Get(name)), message("job.succeeded", job("succeeded", ""))
		body, header := c.AppendBody(nil, m), http.Header{"Content-Type": {"application/json"}}
		for _, h := range c.AppendHeaders(nil, m, body, attempt(c, time.Now(), secret, previous)) {
			header.Add(h.Name, h.Value)
		}
		if err := verify(secret, header, body); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if err := verify(previous, header, body); (err == nil) != c.SignsWithPrevious {
			t.Errorf("%s with the previous secret: %v", name, err)
		}
		if verify(secret, header, bytes.Replace(body, []byte(".pdf"), []byte(".pdg"), 1)) == nil {
			t.Errorf("%s: a changed byte was accepted", name)
		}
	}
}

func TestBrandedExample(t *testing.T) {
	c := must(must(Load(examplesDir)).Get("acme"))
	got := c.AppendBody(nil, message("job.failed", job("failed", `"error":{"message":"no text"},`)))
	want := `{"id":"` + eventID + `","type":"document.failed","timestamp":"2027-01-02T03:04:05.070Z",` +
		`"document":{"id":"j1","name":"отчёт.pdf","state":"failed","reason":"no text"}}`
	if string(got) != want || c.Sends("job.running") {
		t.Errorf("got %s", got)
	}
}
