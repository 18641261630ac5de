package delivery_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// retry moves the clock to a delivery's next attempt, and returns it after that.
func retry(f *hooktest.Fixture, d wire.DeliveryDetail) wire.DeliveryDetail {
	f.T.Helper()
	f.Clock.Advance(max(d.NextAttemptAt.Sub(f.Clock.Now()), 0) + time.Millisecond)
	f.Nudge(100*time.Millisecond, "the retry", func() bool { return f.Deliveries("event=" + d.Event)[0].AttemptCount > d.AttemptCount })
	return f.Attempted(d.Event, len(d.Attempts)+1)
}

// delay is the wait between a delivery's last attempt and its next.
func delay(d wire.DeliveryDetail) time.Duration {
	last := d.Attempts[len(d.Attempts)-1]
	return d.NextAttemptAt.Sub(last.At.Time) - time.Duration(last.DurationMS)*time.Millisecond
}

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
			f := hooktest.Start(t, servertest.FakeClock)
			f.Do("PUT /v1/accounts/acme", hooktest.Object(hooktest.Field("contract", name))).Want(http.StatusOK)
			f.Receiver.Status(http.StatusInternalServerError)
			id := f.Publish("job.succeeded", `{"id":"j","status":"succeeded"}`, hooktest.Field("webhook_url", f.Receiver.URL), hooktest.Field("webhook_secret", hooktest.KnownSecret))
			d, delays := f.Attempted(id, 1), strings.Fields(c.delays)
			waits := func(nominal string) {
				t.Helper()
				want, _ := time.ParseDuration(nominal)
				const rounding = 2 * time.Millisecond
				if got := delay(d); float64(got+rounding) < c.low*float64(want) || float64(got-rounding) > c.high*float64(want) {
					t.Fatalf("after attempt %d the delay is %s, want about %s", d.AttemptCount, got, want)
				}
			}
			for i, nominal := range delays {
				hooktest.Equal(t, "status", d.Status, "retrying")
				waits(nominal)
				due := d.NextAttemptAt
				f.Clock.Advance(due.Sub(f.Clock.Now()) - time.Second)
				if i%4 == 1 {
					f.Restart()
				}
				f.Settle()
				if d = retry(f, d); d.LastAttemptAt.Before(due.Time) {
					t.Fatalf("attempt %d came at %s, before %s", d.AttemptCount, d.LastAttemptAt, due)
				}
			}
			hooktest.Equal(t, "status", d.Status, "abandoned")
			hooktest.Equal(t, "a next attempt", d.NextAttemptAt.IsZero(), true)

			f.Do("POST /v1/deliveries/"+d.ID+"/replay", "").Want(http.StatusAccepted)
			d = f.Attempted(id, len(delays)+2)
			waits(delays[0])
			f.Receiver.Status(http.StatusOK)
			d = retry(f, d)
			hooktest.Equal(t, "status", d.Status, "succeeded")
			hooktest.Equal(t, "requests", len(f.Receiver.All()), len(d.Attempts))
			for i, w := range f.Receiver.All() {
				hooktest.Equal(t, "number", d.Attempts[i].Number, int64(i+1))
				hooktest.Equal(t, "body", string(w.Body), d.Body)
			}
		})
	}
}

func TestRetriesAreSpreadByJitter(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Endpoint("/")
	f.Receiver.Status(http.StatusInternalServerError)
	f.PublishMany(40)
	early := 0
	for _, d := range f.Await("status=retrying", 40) {
		if d.NextAttemptAt.Sub(d.LastAttemptAt.Time) < 5*time.Second {
			early++
		}
	}
	hooktest.Equal(t, "some are early and some late", early > 0 && early < 40, true)
}

func TestARetryHasTheSameIDAndBodyAndAFreshSignature(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Endpoint("/")
	f.Receiver.Status(http.StatusInternalServerError)
	d := f.Attempted(f.Publish("invoice.paid", `{}`), 1)
	f.Receiver.Status(http.StatusOK)
	hooktest.Equal(t, "status", retry(f, d).Status, "succeeded")
	first, second := f.Receiver.All()[0], f.Receiver.All()[1]
	hooktest.Equal(t, "id", hooktest.IDOf(second), hooktest.IDOf(first))
	hooktest.Equal(t, "body", string(second.Body), string(first.Body))
	for _, name := range []string{"Webhook-Timestamp", "Webhook-Signature"} {
		hooktest.Equal(t, name+" is new", second.Header.Get(name) != first.Header.Get(name), true)
	}
}

func TestRetryAfterPostponesUpToTheCap(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Endpoint("/")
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
		f.Receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		if got := delay(f.Attempted(f.Publish("invoice.paid", `{}`), 1)); got < want[0] || got > want[1] {
			t.Errorf("Retry-After: %s gives %s, want %v", header, got, want)
		}
	}
}

func TestGoneAndRetryAfterAreOrdinaryFailuresUnderAVendorsContract(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	e := f.Endpoint("/", `"contract":"extract"`)
	f.Receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusGone)
	})
	d := f.Attempted(f.Publish("job.succeeded", `{}`), 1)
	hooktest.Equal(t, "status", d.Status, "retrying")
	hooktest.Equal(t, "the schedule's delay", delay(d) <= 88*time.Second, true)
	hooktest.Equal(t, "disabled", hooktest.Get[wire.Endpoint](f, "/v1/endpoints/"+e.ID).Disabled, false)
}

func TestADeliveryKeepsItsContractWhenTheFileIsEditedOrRemoved(t *testing.T) {
	source := func(version, delays string) string {
		return "extends = 'standard'\nbody.version = '" + version + "'\nretry.jitter = [0.0, 0.0]\nretry.delays = " + delays
	}
	f := hooktest.Start(t, servertest.FakeClock, hooktest.WithContract(t, "own", source("first", "['1m', '2m']")))
	path := filepath.Join(f.Config.Contracts, "own.toml")
	f.Endpoint("/", `"contract":"own"`)
	f.Receiver.Status(http.StatusInternalServerError)
	d := f.Attempted(f.Publish("invoice.paid", `{}`), 1)

	hooktest.WriteFile(t, path, source("second", "[]"))
	f.Restart()
	d = retry(f, d)
	hooktest.Equal(t, "delay", delay(d), 2*time.Minute)
	hooktest.Contains(t, "a new event", f.Attempted(f.Publish("invoice.paid", `{}`), 1).Body, "second")

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	f.Restart()
	hooktest.Equal(t, "status", retry(f, d).Status, "abandoned")
	for _, i := range []int{0, 1, 3} {
		hooktest.Contains(t, "the old event", string(f.Receiver.All()[i].Body), "first")
	}
	hooktest.Contains(t, "a new event", f.Attempted(f.Publish("invoice.paid", `{}`), 1).Body, "second")
	f.Acme.Do("POST /v1/endpoints", hooktest.Object(hooktest.Field("url", f.Receiver.URL), `"contract":"own"`)).WantProblem(422, "contract")
}

func TestRetentionKeepsADeliveryUntilItEnds(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock, hooktest.WithContract(t, "patient", "extends = 'standard'\nretry.delays = ['500h']"))
	old := f.Publish("invoice.paid", `{}`)
	f.Endpoint("/", `"contract":"patient"`)
	f.Receiver.Status(http.StatusInternalServerError)
	d := f.Attempted(f.Publish("invoice.paid", `{}`), 1)
	f.Outlive(old)
	f.Receiver.Status(http.StatusOK)
	hooktest.Equal(t, "status", retry(f, d).Status, "succeeded")
}
