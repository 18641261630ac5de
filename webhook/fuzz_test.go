package webhook_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/webhook"
)

const (
	fuzzSecret     = "whsec_YS1zZWNyZXQtZm9yLXRoZS1mdXp6LXRhcmdldHM="
	fuzzSigningKey = "whsk_YS1zZWVkLW9mLXRoaXJ0eS10d28tYnl0ZXMtaGVyZSE="
)

var signedAt = time.Unix(1_800_000_000, 0)

// wantVerdict checks that a request passes only if it is genuine, and fails only with an error that the package names.
func wantVerdict(t *testing.T, v *webhook.Verifier, header http.Header, content []byte, genuine bool) {
	t.Helper()
	v.Tolerance = 0
	err := v.Verify(header, content)
	named := slices.ContainsFunc([]error{webhook.ErrMissingHeader, webhook.ErrMalformedHeader, webhook.ErrBadSignature}, func(e error) bool { return errors.Is(err, e) })
	if err == nil && !genuine || err != nil && !named {
		t.Errorf("%q with %q gives %v", header, content, err)
	}
}

func FuzzStandardHeadersPassOnlyWithWhatWasSigned(f *testing.F) {
	keys := map[bool]string{false: fuzzSecret, true: fuzzSigningKey}
	for asymmetric, key := range keys {
		h := http.Header{}
		must(webhook.NewStandardSigner(key)).Sign(h, "id", signedAt, body)
		good := h.Get("Webhook-Signature")
		for _, signature := range []string{good, "v1,AAAA  " + good, good[:10], "v1,", "v1a,", "v2" + good[2:]} {
			f.Add(asymmetric, "id", "1800000000", signature, body)
		}
		f.Add(asymmetric, "id", "+1800000000", good, body)
		f.Add(asymmetric, "id", "1800000000", good, []byte(`{"n":2}`))
	}
	f.Fuzz(func(t *testing.T, asymmetric bool, id, timestamp, signature string, content []byte) {
		v := must(webhook.NewStandard(keys[asymmetric]))
		header := http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp}, "Webhook-Signature": {signature}}
		wantVerdict(t, v, header, content, id == "id" && timestamp == "1800000000" && string(content) == string(body) && len(signature) > 44)
		must(webhook.NewStandardSigner(keys[asymmetric])).Sign(header, "x"+id, signedAt, content)
		if err := v.Verify(header, content); err != nil {
			t.Errorf("what was just signed gives %v", err)
		}
	})
}

func FuzzATimestampedHeaderPassesOnlyWithWhatWasSigned(f *testing.F) {
	h := http.Header{}
	must(webhook.NewTimestampedSigner("Signature", fuzzSecret)).Sign(h, "", signedAt, body)
	good := h.Get("Signature")
	_, mac, _ := strings.Cut(good, "v1=")
	for _, value := range []string{good, " v1=00 , " + good, good + ",t=1900000000", good[:len(good)-2], "t=1800000000,v1=", "t=,v1", ",,="} {
		f.Add(value, body)
	}
	f.Fuzz(func(t *testing.T, value string, content []byte) {
		genuine := strings.Contains(value, "t=1800000000") && strings.Contains(strings.ToLower(value), mac) && string(content) == string(body)
		wantVerdict(t, must(webhook.NewTimestamped("Signature", fuzzSecret)), http.Header{"Signature": {value}}, content, genuine)
	})
}
