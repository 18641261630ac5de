package delivery_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// longAgo is a since that leaves nothing out.
const longAgo = `"since":"2020-01-01T00:00:00Z"`

// fixture is a server with the account acme, and a receiver.
type fixture struct {
	*servertest.Server
	t        *testing.T
	acme     servertest.Caller
	receiver *servertest.Receiver
}

// start makes the test parallel too.
func start(t *testing.T, options ...servertest.Option) *fixture {
	t.Helper()
	t.Parallel()
	// The receiver stops last, so that no attempt goes to a port that another test has taken since.
	f := &fixture{t: t, receiver: servertest.NewReceiver(t)}
	f.Server = servertest.Start(t, options...)
	f.acme = f.Account("acme", `{}`)
	return f
}

// withContract gives the server a folder with one contract of the operator's.
func withContract(t *testing.T, name, source string) servertest.Option {
	return func(s *servertest.Server) {
		s.Config.Contracts = t.TempDir()
		writeFile(t, filepath.Join(s.Config.Contracts, name+".toml"), source)
	}
}

// withOnce offers the contract once, which abandons a delivery at its first failure.
func withOnce(t *testing.T) servertest.Option {
	return withContract(t, "once", "extends = 'standard'\nretry.delays = []")
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func object(fields ...string) string { return "{" + strings.Join(fields, ",") + "}" }

func field(name, value string) string { return fmt.Sprintf("%q:%q", name, value) }

// endpoint gives acme an endpoint at a path of the receiver.
func (f *fixture) endpoint(path string, fields ...string) wire.Endpoint {
	f.t.Helper()
	return addEndpoint(f.acme, f.receiver.URL+path, fields...)
}

func addEndpoint(c servertest.Caller, url string, fields ...string) wire.Endpoint {
	return servertest.Decode[wire.Endpoint](c.Do("POST /v1/endpoints", object(append(fields, field("url", url))...)).Want(http.StatusCreated))
}

func (f *fixture) change(e wire.Endpoint, fields ...string) wire.Endpoint {
	f.t.Helper()
	return servertest.Decode[wire.Endpoint](f.Do("PATCH /v1/endpoints/"+e.ID, object(fields...)))
}

func event(eventType, data string, fields ...string) string {
	return object(append(fields, `"account":"acme"`, field("type", eventType), `"data":`+data)...)
}

func batch(events ...string) string { return `{"events":[` + strings.Join(events, ",") + `]}` }

// publish returns the id of a new event of acme.
func (f *fixture) publish(eventType, data string, fields ...string) string {
	f.t.Helper()
	return servertest.Decode[wire.Published](f.Do("POST /v1/events", event(eventType, data, fields...)).Want(http.StatusAccepted)).ID
}

func (f *fixture) publishBatch(events ...string) (ids []string) {
	f.t.Helper()
	for _, p := range servertest.Decode[wire.List[wire.Published]](f.Do("POST /v1/events/batch", batch(events...))).Data {
		ids = append(ids, p.ID)
	}
	return ids
}

func (f *fixture) publishMany(n int) []string {
	f.t.Helper()
	return f.publishBatch(slices.Repeat([]string{event("invoice.paid", `{}`)}, n)...)
}

func get[T any](f *fixture, path string) T {
	f.t.Helper()
	return servertest.Decode[T](f.Do("GET "+path, ""))
}

func (f *fixture) deliveries(query string) []wire.Delivery {
	f.t.Helper()
	return get[wire.List[wire.Delivery]](f, "/v1/deliveries?limit=1000&"+query).Data
}

// await returns the deliveries that match, once there are n.
func (f *fixture) await(query string, n int) (found []wire.Delivery) {
	f.t.Helper()
	servertest.Eventually(f.t, fmt.Sprint(n, " deliveries with ", query), func() bool {
		found = f.deliveries(query)
		return len(found) == n
	})
	return found
}

// attempted returns an event's only delivery, once it has made n attempts.
func (f *fixture) attempted(event string, n int) (d wire.DeliveryDetail) {
	f.t.Helper()
	id := f.await("event="+event, 1)[0].ID
	servertest.Eventually(f.t, fmt.Sprint("attempt ", n), func() bool {
		d = get[wire.DeliveryDetail](f, "/v1/deliveries/"+id)
		return len(d.Attempts) >= n
	})
	equal(f.t, "attempts", len(d.Attempts), n)
	return d
}

// nudge moves the clock in steps until ok. One jump would not do, since a lane
// arms its timer only after the outcome that a test has seen.
func (f *fixture) nudge(step time.Duration, what string, ok func() bool) {
	f.t.Helper()
	servertest.Eventually(f.t, what, func() bool {
		if ok() {
			return true
		}
		f.Clock.Advance(step)
		return false
	})
}

// retry moves the clock to a delivery's next attempt, and returns it after that.
func (f *fixture) retry(d wire.DeliveryDetail) wire.DeliveryDetail {
	f.t.Helper()
	f.Clock.Advance(max(d.NextAttemptAt.Sub(f.Clock.Now()), 0) + time.Millisecond)
	f.nudge(100*time.Millisecond, "the retry", func() bool { return f.deliveries("event=" + d.Event)[0].AttemptCount > d.AttemptCount })
	return f.attempted(d.Event, len(d.Attempts)+1)
}

// delay is the wait between a delivery's last attempt and its next.
func delay(d wire.DeliveryDetail) time.Duration {
	last := d.Attempts[len(d.Attempts)-1]
	return d.NextAttemptAt.Sub(last.At.Time) - time.Duration(last.DurationMS)*time.Millisecond
}

// settle sends a webhook to another account, which gives one that should not be sent its chance.
func (f *fixture) settle() {
	f.t.Helper()
	f.Do("PUT /v1/accounts/bystander", `{}`).Want(http.StatusOK)
	url := servertest.NewReceiver(f.t).URL
	p := servertest.Decode[wire.Published](f.Do("POST /v1/events", object(`"account":"bystander","type":"ping","data":{}`, field("webhook_url", url))))
	f.attempted(p.ID, 1)
}

func idOf(w servertest.Webhook) string { return w.Header.Get("Webhook-Id") }

// received returns the events that have come to a path, in order.
func (f *fixture) received(path string) (ids []string) {
	for _, w := range f.receiver.All() {
		if w.Path == path {
			ids = append(ids, idOf(w))
		}
	}
	return ids
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func sameOrder(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		equal(t, fmt.Sprint(what, ", item ", i), got[i], want[i])
	}
	equal(t, what+", length", len(got), len(want))
}

func sameSet(t *testing.T, what string, got, want []string) {
	t.Helper()
	sameOrder(t, what, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func contains(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Fatalf("%s: %q lacks %q", what, got, part)
	}
}
