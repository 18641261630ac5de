package dashboard_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/ringback-dev/ringback/client"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// shows moves the clock on until a page has the words.
func (v *visitor) shows(path, words string) {
	v.t.Helper()
	v.s.AdvanceUntil(path+" to say "+words, 100*time.Millisecond, func() bool { return strings.Contains(v.get(path).text(), words) })
}

func TestChartsCountAttemptsByEndpointAccountAndInAll(t *testing.T) {
	t.Parallel()
	s, good, gone := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t), servertest.NewReceiver(t)
	acme, other := s.Account("acme", `{}`), s.Account("other", `{}`)
	good.Answer(func(http.ResponseWriter, servertest.Webhook) { s.Clock.Advance(40 * time.Millisecond) })
	gone.Status(http.StatusGone)
	healthy := addEndpoint(acme, `{"url":"`+good.URL+`","types":["a"],"ordered":true}`)
	failing := addEndpoint(acme, `{"url":"`+gone.URL+`","types":["b"]}`)
	addEndpoint(other, `{"url":"`+good.URL+`"}`)
	v := signIn(t, s, s.Key)

	publish(s, "acme", "a", `{}`)
	publish(s, "acme", "a", `{}`)
	await(t, acme, "status=succeeded", 2)
	v.shows("/endpoints/"+healthy.ID, "2 succeeded, 0 failed")
	v.get("/endpoints/"+healthy.ID).want(200, "40 ms on average")

	s.Clock.Advance(2 * time.Hour)
	publish(s, "acme", "b", `{}`)
	publish(s, "other", "a", `{}`)
	s.Do("POST /v1/events", `{"account":"acme","type":"c","data":{},"webhook_url":"`+good.URL+`"}`).Want(202)
	await(t, s.Caller, "status=pending", 0)
	s.Restart() // a clean stop loses no count
	v.get("/overview").want(200, "2 succeeded, 1 failed", "33.3% of attempts", gone.URL).without(good.URL)
	v.get("/overview?period=7d").want(200, "4 succeeded, 1 failed")
	week := v.get("/overview?period=7d").HTML
	if ticks := strings.Count(week, `data-form="date"`); ticks != 7*strings.Count(week, `class="ticks"`) {
		t.Errorf("the week's charts have %d dates in all, and should each have one a day", ticks)
	}
	v.get("/accounts/acme").want(200, "3 succeeded, 1 failed")
	v.get("/endpoints/"+failing.ID).want(200, "0 succeeded, 1 failed", "410 Gone")

	acme.Do("DELETE /v1/endpoints/"+failing.ID, "").Want(204)
	v.get("/overview").want(200, "No endpoint has failed")
	s.Do("DELETE /v1/accounts/acme", "").Want(204)
	s.Account("acme", `{}`)
	v.get("/accounts/acme").want(200, "0 succeeded, 0 failed")
}

func TestTheFailureAxisEndsAtAllAttempts(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	gone := servertest.NewReceiver(t)
	gone.Status(http.StatusGone)
	addEndpoint(s.Account("acme", `{}`), `{"url":"`+gone.URL+`"}`)
	publish(s, "acme", "a", `{}`)
	v := signIn(t, s, s.Key)
	v.shows("/overview", "100% of attempts")
	v.get("/overview").want(200, "50%").without("200%")
}

func TestOldCountsAreRemoved(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	addEndpoint(s.Account("acme", `{}`), `{"url":"`+receiver.URL+`"}`)
	v, then := signIn(t, s, s.Key), s.Clock.Now()
	publish(s, "acme", "a", `{}`)
	v.shows("/overview", "1 succeeded")
	// No chart reaches back to what has expired, so the clock goes back to look.
	// Each look lets the server run for longer than the last, since a stop ends the removal that its start has begun.
	looks := 0
	after := func(age time.Duration, period string) page {
		looks++
		for _, at := range []time.Time{then.Add(age), then} {
			s.Stop()
			s.Clock = clockwork.NewFakeClockAt(at)
			s.Resume()
			for range looks {
				v.get("/overview")
			}
		}
		return v.get("/overview?period=" + period)
	}
	servertest.Eventually(t, "the minutes to go", func() bool { return strings.Contains(after(3*time.Hour, "1h").text(), "0 succeeded") })
	after(7*24*time.Hour, "7d").want(200, "1 succeeded")
	servertest.Eventually(t, "the hours to go", func() bool { return strings.Contains(after(9*24*time.Hour, "7d").text(), "0 succeeded") })
}

func TestTheBacklogIsFollowedPastWhatIsCounted(t *testing.T) {
	t.Parallel()
	s, receiver := servertest.Start(t, servertest.FakeClock), servertest.NewReceiver(t)
	acme := s.Account("acme", `{}`)
	var endpoints []wire.Endpoint
	for range 12 {
		endpoints = append(endpoints, addEndpoint(acme, `{"url":"`+receiver.URL+`","paused":true}`))
	}
	v := signIn(t, s, s.Key)
	publish(s, "acme", "a", `{}`)
	acme.Submit(`{}`)
	v.shows("/overview", "24 now, 24 at most")
	v.get("/overview").want(200, "1 now, 1 at most")

	event := `{"account":"acme","type":"a","data":{}}`
	s.Do("POST /v1/events/batch", `{"events":[`+strings.Repeat(event+",", 997)+event+`]}`).Want(202)
	v.shows("/overview", "12,000 now")
	acme.Do("PATCH /v1/endpoints/"+endpoints[0].ID, `{"paused":false}`).Want(200)
	v.shows("/overview", "11,000 now, 12,000 at most")
	s.Do("DELETE /v1/accounts/acme", "").Want(204)
	v.shows("/overview", "Backlog 0 now, 12,000 at most")
}

func TestAWorkerIsLiveWhileItClaimsOrRenews(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock)
	v, api := signIn(t, s, s.Key), s.Client()
	v.get("/workers").want(200, "No worker is running")
	s.Account("acme", `{}`).Submit(`{}`)
	claim := must(api.Claim(t.Context(), "default", 1, 0))(t)[0]
	s.Do("POST /v1/queues/ocr/claim", "").Want(200)
	v.shows("/workers", "127.0.0.1 ocr 0")
	v.get("/workers").want(200, client.WorkerName()+" default 1")

	for range 6 {
		s.Clock.Advance(20 * time.Second)
		must(api.Progress(t.Context(), claim.Lease, wire.Progress{}))(t)
	}
	s.Restart()
	v.get("/workers").want(200, client.WorkerName()).without("127.0.0.1")
	s.Clock.Advance(2 * time.Minute)
	v.get("/workers").want(200, "No worker is running")
}
