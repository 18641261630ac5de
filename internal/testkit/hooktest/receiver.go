package hooktest

import (
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
)

// IDOf returns a webhook's event id.
func IDOf(w servertest.Webhook) string { return w.Header.Get("Webhook-Id") }

// Received returns the events that have come to a path, in order.
func (f *Fixture) Received(path string) (ids []string) {
	for _, w := range f.Receiver.All() {
		if w.Path == path {
			ids = append(ids, IDOf(w))
		}
	}
	return ids
}

// VerifyStandard ignores the timestamp's age, so that it serves on a fake clock.
func VerifyStandard(secret string, w servertest.Webhook) error {
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	return verifier.VerifyIgnoringTimestamp(w.Body, w.Header)
}
