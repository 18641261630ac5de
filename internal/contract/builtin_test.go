package contract

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/ringback-dev/ringback/internal/egress"
)

const (
	eventID    = "0190a1b2-c3d4-7e5f-8a6b-7c8d9e0f1a2b"
	deliveryID = "0190ffff-0000-7000-8000-00000000000d"
	rawSecret  = "0123456789abcdef0123456789abcdef"
	secret     = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
)

var (
	builtin  = must(Load(""))
	jobTypes = []string{"job.queued", "job.running", "job.succeeded", "job.failed", "job.canceled", "job.quota_exceeded"}
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func message(eventType, data string) *Message {
	return &Message{
		EventID: uuid.MustParse(eventID), DeliveryID: uuid.MustParse(deliveryID),
		Account: "acme", Type: eventType, Subject: "j1", Data: []byte(data),
		Time: time.Date(2027, 1, 2, 10, 4, 5, 70e6, time.FixedZone("", 7*3600)),
	}
}

// job has the queue fields in every status, to show that the contract decides where they appear.
func job(status, more string) string {
	return `{"id":"j1","account":"acme","status":"` + status + `","file_name":"отчёт.pdf","input":{"id":"no"},` + more +
		`"created_at":"2027-01-02T03:00:00.000Z","queue_position":2,"queue_total":3,"estimated_wait_seconds":0}`
}

// render returns the body and header lines of a third attempt at Unix time 1800000000.
func render(c *Contract, m *Message, secrets ...string) (string, []string) {
	body := c.AppendBody(nil, m)
	var lines []string
	for _, h := range c.AppendHeaders(nil, m, body, attempt(c, time.Unix(1_800_000_000, 9e8), secrets...)) {
		lines = append(lines, h.Name+": "+h.Value)
	}
	return string(body), lines
}

func attempt(c *Contract, at time.Time, secrets ...string) Attempt {
	a := Attempt{Number: 3, Time: at}
	for _, s := range secrets {
		a.Keys = append(a.Keys, must(c.Key(s)))
	}
	return a
}

func expect(t *testing.T, c *Contract, m *Message, secrets []string, wantBody string, wantHeaders ...string) {
	t.Helper()
	body, headers := render(c, m, secrets...)
	if body != wantBody {
		t.Errorf("%s %s body:\n got %s\nwant %s", c.Name, m.Type, body, wantBody)
	}
	if !slices.Equal(headers, wantHeaders) {
		t.Errorf("%s %s headers:\n got %q\nwant %q", c.Name, m.Type, headers, wantHeaders)
	}
}

func mac(key, text string) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(text))
	return h.Sum(nil)
}

var b64 = base64.StdEncoding.EncodeToString

func TestStandardAndSvix(t *testing.T) {
	const data = `{"z":9007199254740993,"a":1.10, "s":"a&b<é\u0000\ud800","z":null}`
	headers := func(family, body string) []string {
		return []string{
			family + "-id: " + eventID,
			family + "-timestamp: 1800000000",
			family + "-signature: v1," + b64(mac(rawSecret, eventID+".1800000000."+body)),
		}
	}
	standard, svix := must(builtin.Get(Default)), must(builtin.Get("svix"))
	for _, eventType := range append([]string{"invoice.paid"}, jobTypes...) {
		if !standard.Sends(eventType) || !svix.Sends(eventType) {
			t.Errorf("%s is not sent", eventType)
		}
		m := message(eventType, data)
		body := `{"id":"` + eventID + `","type":"` + eventType + `","timestamp":"2027-01-02T03:04:05.070Z","data":` + data + `}`
		expect(t, standard, m, []string{secret}, body, headers("webhook", body)...)
		expect(t, standard, m, []string{strings.TrimRight(secret, "=")}, body, headers("webhook", body)...)
		expect(t, svix, m, []string{secret}, data, append(headers("webhook", data), headers("svix", data)...)...)
	}
}

func TestStandardSignsWithBothKeysDuringARotation(t *testing.T) {
	c, signingKey := must(builtin.Get(Default)), NewSigningKey()
	body, headers := render(c, message("a", "1"), signingKey, secret)
	signed := eventID + ".1800000000." + body

	current, previous, _ := strings.Cut(strings.TrimPrefix(headers[2], "webhook-signature: v1a,"), " ")
	public, _ := must(c.Key(signingKey)).Public()
	decode := func(s string) []byte { return must(base64.StdEncoding.DecodeString(s)) }
	if !ed25519.Verify(decode(strings.TrimPrefix(public, "whpk_")), []byte(signed), decode(current)) {
		t.Errorf("the first signature is not the ed25519 key's: %s", headers[2])
	}
	if previous != "v1,"+b64(mac(rawSecret, signed)) {
		t.Errorf("the second signature is not the previous secret's: %s", headers[2])
	}
	if _, ok := must(c.Key(secret)).Public(); ok {
		t.Error("a shared secret has a public key")
	}
}

func TestAccessful(t *testing.T) {
	for name, version := range map[string]string{"accessful": "2026-06-26", "accessful-2026-06-05": "2026-06-05"} {
		c := must(builtin.Get(name))
		for _, eventType := range jobTypes {
			status := strings.TrimPrefix(eventType, "job.")
			m, queue := message(eventType, job(status, "")), ""
			switch status {
			case "succeeded":
				status = "completed"
			case "queued":
				queue = `,"queuePosition":2,"queueTotal":3,"estimatedWaitSeconds":0`
			}
			if sent := status != "queued" || version != "2026-06-05"; c.Sends(eventType) != sent {
				t.Errorf("%s sends %s: want %t", name, eventType, sent)
			} else if !sent {
				continue
			}
			body := `{"id":"` + eventID + `","type":"case.` + status + `","apiVersion":"` + version + `","occurredAt":"2027-01-02T03:04:05Z",` +
				`"data":{"caseId":"j1","fileName":"отчёт.pdf","jobStatus":"` + status + `"` + queue + `}}`
			expect(t, c, m, []string{" sécret ", "previous"}, body,
				fmt.Sprintf("X-Accessful-Signature: t=1800000000,v1=%x", mac(" sécret ", "1800000000."+body)),
				"X-Accessful-Webhook-Timestamp: 1800000000",
				"X-Accessful-Event-Id: "+eventID,
				"X-Accessful-Event-Type: case."+status,
				"X-Accessful-Case-Id: j1",
				"X-Accessful-Delivery-Attempt: 3",
				"X-Signature: "+b64(mac(" sécret ", body)))
		}
		if c.Sends("job.quota_pending") || c.Sends("invoice.paid") {
			t.Errorf("%s sends an event that it does not list", name)
		}
	}
}

func TestExtract(t *testing.T) {
	c := must(builtin.Get("extract"))
	const failure, success = `"error":{"code":"c","message":"m"},`, `"result":{"n":1.10},"output_url":"/o",`
	for _, row := range []struct{ status, shown, fields, event string }{
		{"pending", "queued", "", ""},
		{"quota_pending", "queued", "", ""},
		{"queued", "queued", "", ""},
		{"running", "running", "", ""},
		{"succeeded", "succeeded", success, "analysis.succeeded"},
		{"failed", "failed", failure, "analysis.failed"},
		{"canceled", "failed", failure, "analysis.failed"},
		{"quota_exceeded", "failed", failure, "analysis.failed"},
	} {
		finished, finishedShown := "", ""
		if row.event != "" {
			finished, finishedShown = `"finished_at":"2027-01-02T03:04:05.070Z",`, `,"finished_at":"2027-01-02T03:04:05.070Z"`
		}
		data := job(row.status, finished+row.fields)
		analysis := `{"id":"j1","status":"` + row.shown + `","file_name":"отчёт.pdf",` + row.fields + `"created_at":"2027-01-02T03:00:00.000Z"` + finishedShown + `}`
		if got := c.AppendField(nil, "data", &Message{Data: []byte(data)}); string(got) != analysis {
			t.Errorf("%s:\n got %s\nwant %s", row.status, got, analysis)
		}
		if sent := row.event != ""; c.Sends("job."+row.status) != sent {
			t.Errorf("sends job.%s: want %t", row.status, sent)
		} else if sent {
			body := `{"id":"` + deliveryID + `","event":"` + row.event + `","created_at":"2027-01-02T03:04:05.070Z","data":` + analysis + `}`
			expect(t, c, message("job."+row.status, data), []string{secret, "previous"}, body,
				fmt.Sprintf("extract-signature: t=1800000000,v1=%x", mac(secret, "1800000000."+body)))
		}
	}
}

func TestPoliciesAndSchedules(t *testing.T) {
	type policy struct {
		audience                      Audience
		owner                         SecretOwner
		previous, httpsOnly, gone     bool
		connect, answer, retryAfterTo time.Duration
	}
	type rules struct {
		policy    policy
		delays    string
		low, high float64
	}
	const s = time.Second
	standard := rules{policy{CallbackAndEndpoints, SecretOfDestination, true, false, true, 5 * s, 15 * s, 24 * time.Hour}, "5s 5m 30m 2h 5h 10h 14h 20h 24h", 0.9, 1.1}
	accessful := rules{policy{CallbackOnly, SecretOfCaller, false, false, false, 5 * s, 10 * s, 0}, "10s 30s 90s 270s 810s 2430s 7290s 6h 6h", 0.8, 1}
	extract := rules{policy{CallbackElseEndpoints, SecretOfAccount, false, true, false, 5 * s, 15 * s, 0}, "80s 240s 720s 2160s 6480s 19440s 58320s", 0.9, 1.1}
	all := map[string]rules{"standard": standard, "svix": standard, "accessful": accessful, "accessful-2026-06-05": accessful, "extract": extract}
	if len(builtin.All()) != len(all) {
		t.Errorf("%d built-in contracts", len(builtin.All()))
	}
	for _, c := range builtin.All() {
		want := all[c.Name]
		if got := (policy{c.Audience, c.Secret, c.SignsWithPrevious, c.HTTPSOnly, c.Retry.GoneDisables, c.ConnectTimeout, c.AnswerTimeout, c.Retry.MaxRetryAfter}); got != want.policy {
			t.Errorf("%s: got %+v, want %+v", c.Name, got, want.policy)
		}
		delays := strings.Fields(want.delays)
		for i, text := range delays {
			for random, factor := range map[float64]float64{0: want.low, 0.5: (want.low + want.high) / 2, 1 - 1e-15: want.high} {
				wanted := time.Duration(float64(must(time.ParseDuration(text))) * factor)
				if got, ok := c.Retry.Delay(i+1, random); !ok || (got-wanted).Abs() > time.Microsecond {
					t.Errorf("%s after failure %d at %g: got %s, want %s", c.Name, i+1, random, got, wanted)
				}
			}
		}
		if _, ok := c.Retry.Delay(len(delays)+1, 0); ok {
			t.Errorf("%s goes on after attempt %d", c.Name, len(delays)+1)
		}
	}
}

func TestKeyErrorsGiveTheFormAndNotTheSecret(t *testing.T) {
	hmacOnly := compileTOML(t, "extends='standard'\ndrop=['signatures.main.ed25519_prefix']")
	for bad, c := range map[string]*Contract{
		"my-own-password": must(builtin.Get(Default)),
		" " + secret:      must(builtin.Get(Default)),
		"whsk_c2hvcnQ=":   must(builtin.Get(Default)),
		NewSigningKey():   hmacOnly,
		"":                must(builtin.Get("accessful")),
	} {
		if _, err := c.Key(bad); err == nil || !strings.Contains(err.Error(), "openssl rand") || bad != "" && strings.Contains(err.Error(), bad) {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestOneKeySignsConcurrently(t *testing.T) {
	c := must(builtin.Get("accessful"))
	a := attempt(c, time.Now(), "s")
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			for i := range 200 {
				m := message("job.failed", fmt.Sprintf(`{"id":"%d-%d"}`, worker, i))
				body := c.AppendBody(nil, m)
				if got := c.AppendHeaders(nil, m, body, a)[6].Value; got != b64(mac("s", string(body))) {
					t.Errorf("wrong signature of %s", body)
				}
			}
		})
	}
	wg.Wait()
}

func BenchmarkRenderAndSign(b *testing.B) {
	m := message("job.succeeded", job("succeeded", `"result":"`+strings.Repeat("x", 820)+`",`))
	for _, name := range []string{"standard", "accessful", "extract"} {
		b.Run(name, func(b *testing.B) {
			c := must(builtin.Get(name))
			a := attempt(c, time.Now(), secret)
			var body []byte
			var headers []egress.Header
			b.ReportAllocs()
			for b.Loop() {
				body = c.AppendBody(body[:0], m)
				headers = c.AppendHeaders(headers[:0], m, body, a)
			}
		})
	}
}
