package delivery_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const knownSecret = "whsec_cmluZ2JhY2stdGVzdC1zZWNyZXQtb2YtMzItYnl0ZXM="

func TestEachContractKeepsItsWholeSchedule(t *testing.T) {
	t.Parallel()
	const standard, accessful = "5s 5m 30m 2h 5h 10h 14h 20h 24h", "10s 30s 90s 270s 810s 2430s 7290s 6h 6h"
	for name, c := range map[string]struct {
		delays    string
		low, high float64
	}{
		"standard":             {standard, 0.9, 1.1},
		"svix":                 {standard, 0.9, 1.1},
		"accessful":            {accessful, 0.8, 1},
		"accessful-2026-06-05": {accessful, 0.8, 1},
		"extract":              {"80s 240s 720s 2160s 6480s 19440s 58320s", 0.9, 1.1},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, servertest.FakeClock)
			f.Do("PUT /v1/accounts/acme", object(field("contract", name))).Want(http.StatusOK)
			f.receiver.Status(http.StatusInternalServerError)
			id := f.publish("job.succeeded", `{"id":"j","status":"succeeded"}`, field("webhook_url", f.receiver.URL), field("webhook_secret", knownSecret))
			d, delays := f.attempted(id, 1), strings.Fields(c.delays)
			waits := func(nominal string) {
				t.Helper()
				want, _ := time.ParseDuration(nominal)
				const rounding = 2 * time.Millisecond
				if got := delay(d); float64(got+rounding) < c.low*float64(want) || float64(got-rounding) > c.high*float64(want) {
					t.Fatalf("after attempt %d the delay is %s, want about %s", d.AttemptCount, got, want)
				}
			}
			for i, nominal := range delays {
				equal(t, "status", d.Status, "retrying")
				waits(nominal)
				due := d.NextAttemptAt
				f.Clock.Advance(due.Sub(f.Clock.Now()) - time.Second)
				if i%4 == 1 {
					f.Restart()
				}
				f.settle()
				if d = f.retry(d); d.LastAttemptAt.Before(due.Time) {
					t.Fatalf("attempt %d came at %s, before %s", d.AttemptCount, d.LastAttemptAt, due)
				}
			}
			equal(t, "status", d.Status, "abandoned")
			equal(t, "a next attempt", d.NextAttemptAt.IsZero(), true)

			f.Do("POST /v1/deliveries/"+d.ID+"/replay", "").Want(http.StatusAccepted)
			d = f.attempted(id, len(delays)+2)
			waits(delays[0])
			f.receiver.Status(http.StatusOK)
			d = f.retry(d)
			equal(t, "status", d.Status, "succeeded")
			equal(t, "requests", len(f.receiver.All()), len(d.Attempts))
			for i, w := range f.receiver.All() {
				equal(t, "number", d.Attempts[i].Number, int64(i+1))
				equal(t, "body", string(w.Body), d.Body)
			}
		})
	}
}

func TestRetriesAreSpreadByJitter(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.endpoint("/")
	f.receiver.Status(http.StatusInternalServerError)
	f.publishMany(40)
	early := 0
	for _, d := range f.await("status=retrying", 40) {
		if d.NextAttemptAt.Sub(d.LastAttemptAt.Time) < 5*time.Second {
			early++
		}
	}
	equal(t, "some are early and some late", early > 0 && early < 40, true)
}

func TestARetryHasTheSameIDAndBodyAndAFreshSignature(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.endpoint("/")
	f.receiver.Status(http.StatusInternalServerError)
	d := f.attempted(f.publish("invoice.paid", `{}`), 1)
	f.receiver.Status(http.StatusOK)
	equal(t, "status", f.retry(d).Status, "succeeded")
	first, second := f.receiver.All()[0], f.receiver.All()[1]
	equal(t, "id", idOf(second), idOf(first))
	equal(t, "body", string(second.Body), string(first.Body))
	for _, name := range []string{"Webhook-Timestamp", "Webhook-Signature"} {
		equal(t, name+" is new", second.Header.Get(name) != first.Header.Get(name), true)
	}
}

func TestRetryAfterPostponesUpToTheCap(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.endpoint("/")
	const least, most = 4500 * time.Millisecond, 5500 * time.Millisecond // the schedule's own
	for header, want := range map[string][2]time.Duration{
		"90":         {90 * time.Second, 90 * time.Second},
		"9999999999": {24 * time.Hour, 24 * time.Hour},
		"3":          {least, most},
		"-1":         {least, most},
		"soon":       {least, most},
		f.Clock.Now().Add(time.Hour).Format(http.TimeFormat):  {time.Hour, time.Hour},
		f.Clock.Now().Add(-time.Hour).Format(http.TimeFormat): {least, most},
	} {
		f.receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		if got := delay(f.attempted(f.publish("invoice.paid", `{}`), 1)); got < want[0] || got > want[1] {
			t.Errorf("Retry-After: %s gives %s, want %v", header, got, want)
		}
	}
}

func TestGoneAndRetryAfterAreOrdinaryFailuresUnderAVendorsContract(t *testing.T) {
	f := start(t, servertest.FakeClock)
	e := f.endpoint("/", `"contract":"extract"`)
	f.receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusGone)
	})
	d := f.attempted(f.publish("job.succeeded", `{}`), 1)
	equal(t, "status", d.Status, "retrying")
	equal(t, "the schedule's delay", delay(d) <= 88*time.Second, true)
	equal(t, "disabled", get[wire.Endpoint](f, "/v1/endpoints/"+e.ID).Disabled, false)
}

func TestADeliveryKeepsItsContractWhenTheFileIsEditedOrRemoved(t *testing.T) {
	source := func(version, delays string) string {
		return "extends = 'standard'\nbody.version = '" + version + "'\nretry.jitter = [0.0, 0.0]\nretry.delays = " + delays
	}
	f := start(t, servertest.FakeClock, withContract(t, "own", source("first", "['1m', '2m']")))
	path := filepath.Join(f.Config.Contracts, "own.toml")
	f.endpoint("/", `"contract":"own"`)
	f.receiver.Status(http.StatusInternalServerError)
	d := f.attempted(f.publish("invoice.paid", `{}`), 1)

	writeFile(t, path, source("second", "[]"))
	f.Restart()
	d = f.retry(d)
	equal(t, "delay", delay(d), 2*time.Minute)
	contains(t, "a new event", f.attempted(f.publish("invoice.paid", `{}`), 1).Body, "second")

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	f.Restart()
	equal(t, "status", f.retry(d).Status, "abandoned")
	for _, i := range []int{0, 1, 3} {
		contains(t, "the old event", string(f.receiver.All()[i].Body), "first")
	}
	contains(t, "a new event", f.attempted(f.publish("invoice.paid", `{}`), 1).Body, "second")
	f.acme.Do("POST /v1/endpoints", object(field("url", f.receiver.URL), `"contract":"own"`)).WantProblem(422, "contract")
}

func TestRetentionKeepsADeliveryUntilItEnds(t *testing.T) {
	f := start(t, servertest.FakeClock, withContract(t, "patient", "extends = 'standard'\nretry.delays = ['500h']"))
	old := f.publish("invoice.paid", `{}`)
	f.endpoint("/", `"contract":"patient"`)
	f.receiver.Status(http.StatusInternalServerError)
	d := f.attempted(f.publish("invoice.paid", `{}`), 1)
	f.outlive(old)
	f.receiver.Status(http.StatusOK)
	equal(t, "status", f.retry(d).Status, "succeeded")
}

// outlive moves the clock until retention has removed an event.
func (f *fixture) outlive(event string) {
	f.t.Helper()
	f.Clock.Advance(f.Config.Retention + time.Hour)
	f.nudge(10*time.Second, "retention", func() bool { return f.Do("GET /v1/events/"+event, "").Status == http.StatusNotFound })
}
