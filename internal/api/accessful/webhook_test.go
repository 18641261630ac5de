package accessful_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// secret looks like a Standard Webhooks secret, and must still sign as plain bytes.
const secret = "whsec_pässword "

func sign(text string) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func TestEveryWebhookHasExactlyTheVendorsBodyAndHeaders(t *testing.T) {
	for contract, version := range map[string]string{"standard": "2026-06-26", "accessful": "2026-06-26", "accessful-2026-06-05": "2026-06-05"} {
		t.Run(contract, func(t *testing.T) {
			s, acme := start(t, `{"contract":"`+contract+`","quota":{"jobs":1,"period":"total"}}`)
			s.Clock.Advance(750 * time.Millisecond)
			tap, endpoint := servertest.NewTap(t), servertest.NewReceiver(t)
			acme.Do("POST /v1/endpoints", `{"url":"`+endpoint.URL+`","contract":"standard"}`).Want(201)
			newCase := func(content string) string {
				return upload(acme, pdf("å.pdf", content), servertest.Field("webhookUrl", tap.URL), servertest.Field("secret", secret)).SuccessfulUploads[0]
			}
			acme.Do("POST /v1/jobs/"+newCase("canceled")+"/cancel", "").Want(200)
			newCase("failed")
			_, lease := s.Claim()
			lease.Do("POST /v1/lease/fail", "").Want(200)
			newCase("completed")
			held := newCase("held")
			s.Work("out", `{"result":{"score":97}}`)
			acme.AwaitJob(held, wire.JobQuotaExceeded)

			want := map[string]map[string]string{} // the headers of each body
			for _, e := range servertest.Decode[wire.List[wire.Event]](acme.Do("GET /v1/events", "")).Data {
				status, place := strings.NewReplacer("job.", "", "succeeded", "completed").Replace(e.Type), ""
				if status == "queued" {
					if place = `,"queuePosition":1,"queueTotal":1,"estimatedWaitSeconds":10`; version == "2026-06-05" {
						continue
					}
				}
				body := fmt.Sprintf(`{"id":%q,"type":"case.%s","apiVersion":%q,"occurredAt":"2027-03-10T12:00:00Z","data":{"caseId":%q,"fileName":"å.pdf","jobStatus":%q%s}}`,
					e.ID, status, version, e.Subject, status, place)
				now := fmt.Sprint(s.Clock.Now().Unix())
				want[body] = map[string]string{
					"Content-Type": "application/json", "Content-Length": fmt.Sprint(len(body)),
					"X-Accessful-Signature": fmt.Sprintf("t=%s,v1=%x", now, sign(now+"."+body)), "X-Accessful-Webhook-Timestamp": now,
					"X-Accessful-Event-Id": e.ID, "X-Accessful-Event-Type": "case." + status, "X-Accessful-Case-Id": e.Subject,
					"X-Accessful-Delivery-Attempt": "1", "X-Signature": base64.StdEncoding.EncodeToString(sign(body)),
				}
			}
			equal(t, "webhooks due", len(want), map[string]int{"2026-06-26": 9, "2026-06-05": 6}[version])
			equal(t, "deliveries", len(servertest.Decode[wire.List[wire.Delivery]](acme.Do("GET /v1/deliveries", "")).Data), len(want))
			for _, w := range tap.Wait(len(want)) {
				headers, ok := want[string(w.Body)]
				if delete(want, string(w.Body)); !ok {
					t.Errorf("an unexpected body: %s", w.Body)
				}
				for name, value := range headers {
					equal(t, name, w.Header.Get(name), value)
				}
			}
			if got := tap.HeaderNames(); !slices.Equal(got, []string{
				"Content-Length", "Content-Type", "Host", "User-Agent", "X-Accessful-Case-Id", "X-Accessful-Delivery-Attempt",
				"X-Accessful-Event-Id", "X-Accessful-Event-Type", "X-Accessful-Signature", "X-Accessful-Webhook-Timestamp", "X-Signature",
			}) {
				t.Errorf("the headers on the wire are %v", got)
			}
		})
	}
}
