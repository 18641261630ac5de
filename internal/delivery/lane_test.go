package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// hang has the receiver keep some requests open until release is called, and then answer them with a status.
func (f *fixture) hang(status int, which func(servertest.Webhook) bool) (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	f.t.Cleanup(release)
	f.receiver.Answer(func(w http.ResponseWriter, hook servertest.Webhook) {
		if which(hook) {
			<-released
			w.WriteHeader(status)
		}
	})
	return release
}

func littleMemory(s *servertest.Server) { s.Config.Limits.MaxDeliveryHeld = 64 << 10 }

func text(bytes int) string { return `"` + strings.Repeat("x", bytes) + `"` }

func TestAHealthyEndpointKeepsGoingBesideHangingOnes(t *testing.T) {
	f := start(t, func(s *servertest.Server) { s.Config.Limits.MaxConnections = 16 })
	f.hang(http.StatusOK, func(w servertest.Webhook) bool { return w.Path == "/hangs" })
	for range 20 {
		f.endpoint("/hangs")
	}
	healthy := f.endpoint("/healthy")
	ids := f.publishMany(100)
	f.await("status=succeeded&endpoint="+healthy.ID, 100)
	sameSet(t, "webhooks", f.received("/healthy"), ids)
	equal(t, "requests that had to time out first", len(f.deliveries("status=retrying")), 0)
}

func TestWaitingForARateLimitKeepsNoMemoryFromOthers(t *testing.T) {
	f := start(t, servertest.FakeClock, littleMemory)
	f.endpoint("/slow", `"rate_limit":0.001`, `"types":["big"]`)
	f.endpoint("/healthy", `"types":["small"]`)
	f.attempted(f.publish("small", `{}`), 1)
	f.attempted(f.publish("big", `{}`), 1)
	f.publish("big", text(40<<10))
	f.attempted(f.publish("small", `{}`), 1)
}

func TestMemoryThatAFailingLaneGivesUpGoesToThoseThatWait(t *testing.T) {
	f := start(t, servertest.FakeClock, littleMemory)
	f.endpoint("/ordered", `"ordered":true`, `"types":["big"]`)
	f.endpoint("/healthy", `"types":["small"]`)
	f.attempted(f.publish("small", `{}`), 1)
	f.attempted(f.publish("big", `{}`), 1)
	release := f.hang(http.StatusInternalServerError, func(w servertest.Webhook) bool { return w.Path == "/ordered" })
	f.publishBatch(event("big", `{}`), event("big", text(40<<10)))
	waiting := f.publish("small", `{}`)
	release()
	f.attempted(waiting, 1)
}

func TestTheRateLimitIsEnforcedAndCostsNoAttempt(t *testing.T) {
	for _, perSecond := range []float64{0.1, 5} {
		t.Run(fmt.Sprint(perSecond), func(t *testing.T) {
			f := start(t, servertest.FakeClock)
			f.endpoint("/", fmt.Sprint(`"rate_limit":`, perSecond))
			gap := time.Duration(float64(time.Second) / perSecond)
			f.publishMany(6)
			f.nudge(gap/4, "all six", func() bool { return len(f.receiver.All()) == 6 })
			var times []time.Time
			for _, d := range f.await("status=succeeded", 6) {
				equal(t, "attempts", d.AttemptCount, 1)
				times = append(times, d.LastAttemptAt.Time)
			}
			if last := slices.MaxFunc(times, time.Time.Compare); last.Sub(f.deliveries("")[0].CreatedAt.Time) < 5*gap {
				t.Errorf("six attempts came at %v", times)
			}
		})
	}
}

func TestAChangeToTheAccountDoesNotRefillARateLimit(t *testing.T) {
	f := start(t, servertest.FakeClock)
	limited := f.endpoint("/limited", `"rate_limit":0.001`)
	f.publishMany(3)
	f.await("status=succeeded", 1)
	f.endpoint("/other")
	f.change(limited, `"description":"changed"`)
	f.publishMany(20)
	f.await("status=succeeded", 21)
	equal(t, "waiting", len(f.deliveries("status=pending")), 22)
}

func TestASubjectsEventsGoOneAtATimeAndAFailureHoldsNoneBack(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.endpoint("/")
	release := f.hang(http.StatusInternalServerError, func(w servertest.Webhook) bool { return strings.Contains(string(w.Body), "first") })
	ids := f.publishBatch(event("first", `{}`, `"subject":"a"`), event("second", `{}`, `"subject":"a"`), event("other", `{}`, `"subject":"b"`))
	f.attempted(ids[2], 1)
	equal(t, "the second went beside the first", slices.Contains(f.received("/"), ids[1]), false)
	release()
	equal(t, "the second", f.attempted(ids[1], 1).Status, "succeeded")
	equal(t, "the first", f.attempted(ids[0], 1).Status, "retrying")
}

func TestAnOrderedEndpointWaitsForARetryAcrossARestart(t *testing.T) {
	f := start(t, servertest.FakeClock)
	f.endpoint("/", `"ordered":true`)
	f.receiver.Status(http.StatusInternalServerError)
	ids := f.publishMany(3)
	first := f.attempted(ids[0], 1)
	f.receiver.Status(http.StatusOK)
	f.Restart()
	f.settle()
	sameOrder(t, "before the retry", f.received("/"), ids[:1])
	f.retry(first)
	f.receiver.Wait(4)
	sameOrder(t, "after it", f.received("/"), append(ids[:1:1], ids...))
}

func TestAFailingEndpointIsRestedUntilSomeoneActs(t *testing.T) {
	f := start(t, servertest.FakeClock, withContract(t, "patient", "extends = 'standard'\nretry.delays = ['100h']"))
	e := f.endpoint("/", `"contract":"patient"`)
	f.receiver.Status(http.StatusInternalServerError)
	f.publishMany(20)
	f.await("status=retrying", 20)

	f.Clock.Advance(10 * time.Minute)
	f.publishMany(10)
	f.await("status=retrying", 21)
	f.Clock.Advance(29 * time.Second)
	f.settle()
	equal(t, "attempts within the rest of 30 s", len(f.receiver.All()), 21)
	f.Clock.Advance(time.Second)
	f.await("status=retrying", 22)
	f.settle()
	equal(t, "attempts after it", len(f.receiver.All()), 22)

	f.receiver.Status(http.StatusOK)
	f.change(e, `"description":"repaired"`)
	f.await("status=succeeded&account=acme", 8)
}

func TestOneAccountsEndpointsCannotTakeAllByStartingToHang(t *testing.T) {
	f := start(t, func(s *servertest.Server) { s.Config.Limits.MaxConnections = 8 })
	for range 10 {
		f.endpoint("/")
	}
	addEndpoint(f.Account("other", `{}`), f.receiver.URL+"/healthy")
	publishOther := func() { f.Do("POST /v1/events", `{"account":"other","type":"a","data":{}}`).Want(http.StatusAccepted) }
	f.publish("a", `{}`)
	publishOther()
	f.await("status=succeeded", 11)

	f.hang(http.StatusOK, func(w servertest.Webhook) bool { return w.Path == "/" })
	f.publish("a", `{}`)
	publishOther()
	f.await("status=succeeded&account=other", 2)
	equal(t, "requests that had to time out first", len(f.deliveries("status=retrying")), 0)
}

func TestDeletingAJobTakesItsWebhooksOutOfTheLane(t *testing.T) {
	f := start(t)
	f.endpoint("/", `"ordered":true`)
	release := f.hang(http.StatusOK, func(servertest.Webhook) bool { return true })
	before := f.publish("a", `{}`)
	job := servertest.Decode[wire.Job](f.acme.Do("POST /v1/jobs", `{"input":{}}`))
	after := f.publish("a", `{}`)
	f.acme.Do("DELETE /v1/jobs/"+job.ID, "").Want(http.StatusNoContent)
	release()
	f.attempted(after, 1)
	sameOrder(t, "webhooks", f.received("/"), []string{before, after})
}

func TestAHealthyEndpointKeepsGoingWhenThoseThatAnsweredStartToHang(t *testing.T) {
	const connections = 4
	f := start(t, func(s *servertest.Server) { s.Config.Limits.MaxConnections = connections })
	f.endpoint("/healthy")
	f.attempted(f.publish("warm", `{}`), 1)
	publishToOthers := func() {
		for i := range connections {
			f.Do("POST /v1/events", fmt.Sprintf(`{"account":"other%d","type":"t","data":{}}`, i)).Want(http.StatusAccepted)
		}
	}
	for i := range connections {
		f.Account(fmt.Sprint("other", i), "").Do("POST /v1/endpoints", `{"url":"`+f.receiver.URL+`/hangs"}`).Want(http.StatusCreated)
	}
	publishToOthers()
	f.await("status=succeeded", 1+connections)
	f.hang(http.StatusOK, func(w servertest.Webhook) bool { return w.Path == "/hangs" })
	publishToOthers()
	f.receiver.Wait(1 + 2*connections)

	equal(t, "the healthy one", f.attempted(f.publish("later", `{}`), 1).Status, "succeeded")
	equal(t, "requests that had to time out first", len(f.deliveries("status=retrying")), 0)
}
