package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/hooktest"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func littleMemory(s *servertest.Server) { s.Config.Limits.MaxDeliveryHeld = 64 << 10 }

func TestAHealthyEndpointKeepsGoingBesideHangingOnes(t *testing.T) {
	f := hooktest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxConnections = 16 })
	f.Hang(http.StatusOK, func(w servertest.Webhook) bool { return w.Path == "/hangs" })
	for range 20 {
		f.Endpoint("/hangs")
	}
	healthy := f.Endpoint("/healthy")
	ids := f.PublishMany(100)
	f.Await("status=succeeded&endpoint="+healthy.ID, 100)
	hooktest.SameSet(t, "webhooks", f.Received("/healthy"), ids)
	hooktest.Equal(t, "requests that had to time out first", len(f.Deliveries("status=retrying")), 0)
}

func TestWaitingForARateLimitKeepsNoMemoryFromOthers(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock, littleMemory)
	f.Endpoint("/slow", `"rate_limit":0.001`, `"types":["big"]`)
	f.Endpoint("/healthy", `"types":["small"]`)
	f.Attempted(f.Publish("small", `{}`), 1)
	f.Attempted(f.Publish("big", `{}`), 1)
	f.Publish("big", hooktest.Text(40<<10))
	f.Attempted(f.Publish("small", `{}`), 1)
}

func TestMemoryThatAFailingLaneGivesUpGoesToThoseThatWait(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock, littleMemory)
	f.Endpoint("/ordered", `"ordered":true`, `"types":["big"]`)
	f.Endpoint("/healthy", `"types":["small"]`)
	f.Attempted(f.Publish("small", `{}`), 1)
	f.Attempted(f.Publish("big", `{}`), 1)
	release := f.Hang(http.StatusInternalServerError, func(w servertest.Webhook) bool { return w.Path == "/ordered" })
	f.PublishBatch(hooktest.EventJSON("big", `{}`), hooktest.EventJSON("big", hooktest.Text(40<<10)))
	waiting := f.Publish("small", `{}`)
	release()
	f.Attempted(waiting, 1)
}

func TestTheRateLimitIsEnforcedAndCostsNoAttempt(t *testing.T) {
	for _, perSecond := range []float64{0.1, 5} {
		t.Run(fmt.Sprint(perSecond), func(t *testing.T) {
			f := hooktest.Start(t, servertest.FakeClock)
			f.Endpoint("/", fmt.Sprint(`"rate_limit":`, perSecond))
			gap := time.Duration(float64(time.Second) / perSecond)
			f.PublishMany(6)
			f.Nudge(gap/4, "all six", func() bool { return len(f.Receiver.All()) == 6 })
			var times []time.Time
			for _, d := range f.Await("status=succeeded", 6) {
				hooktest.Equal(t, "attempts", d.AttemptCount, 1)
				times = append(times, d.LastAttemptAt.Time)
			}
			if last := slices.MaxFunc(times, time.Time.Compare); last.Sub(f.Deliveries("")[0].CreatedAt.Time) < 5*gap {
				t.Errorf("six attempts came at %v", times)
			}
		})
	}
}

func TestAChangeToTheAccountDoesNotRefillARateLimit(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	limited := f.Endpoint("/limited", `"rate_limit":0.001`)
	f.PublishMany(3)
	f.Await("status=succeeded", 1)
	f.Endpoint("/other")
	f.Change(limited, `"description":"changed"`)
	f.PublishMany(20)
	f.Await("status=succeeded", 21)
	hooktest.Equal(t, "waiting", len(f.Deliveries("status=pending")), 22)
}

func TestASubjectsEventsGoOneAtATimeAndAFailureHoldsNoneBack(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Endpoint("/")
	release := f.Hang(http.StatusInternalServerError, func(w servertest.Webhook) bool { return strings.Contains(string(w.Body), "first") })
	ids := f.PublishBatch(hooktest.EventJSON("first", `{}`, `"subject":"a"`), hooktest.EventJSON("second", `{}`, `"subject":"a"`), hooktest.EventJSON("other", `{}`, `"subject":"b"`))
	f.Attempted(ids[2], 1)
	hooktest.Equal(t, "the second went beside the first", slices.Contains(f.Received("/"), ids[1]), false)
	release()
	hooktest.Equal(t, "the second", f.Attempted(ids[1], 1).Status, "succeeded")
	hooktest.Equal(t, "the first", f.Attempted(ids[0], 1).Status, "retrying")
}

func TestAnOrderedEndpointWaitsForARetryAcrossARestart(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock)
	f.Endpoint("/", `"ordered":true`)
	f.Receiver.Status(http.StatusInternalServerError)
	ids := f.PublishMany(3)
	first := f.Attempted(ids[0], 1)
	f.Receiver.Status(http.StatusOK)
	f.Restart()
	f.Settle()
	hooktest.SameOrder(t, "before the retry", f.Received("/"), ids[:1])
	retry(f, first)
	f.Receiver.Wait(4)
	hooktest.SameOrder(t, "after it", f.Received("/"), append(ids[:1:1], ids...))
}

func TestAFailingEndpointIsRestedUntilSomeoneActs(t *testing.T) {
	f := hooktest.Start(t, servertest.FakeClock, hooktest.WithContract(t, "patient", "extends = 'standard'\nretry.delays = ['100h']"))
	e := f.Endpoint("/", `"contract":"patient"`)
	f.Receiver.Status(http.StatusInternalServerError)
	f.PublishMany(20)
	f.Await("status=retrying", 20)

	f.Clock.Advance(10 * time.Minute)
	f.PublishMany(10)
	f.Await("status=retrying", 21)
	f.Clock.Advance(29 * time.Second)
	f.Settle()
	hooktest.Equal(t, "attempts within the rest of 30 s", len(f.Receiver.All()), 21)
	f.Clock.Advance(time.Second)
	f.Await("status=retrying", 22)
	f.Settle()
	hooktest.Equal(t, "attempts after it", len(f.Receiver.All()), 22)

	f.Receiver.Status(http.StatusOK)
	f.Change(e, `"description":"repaired"`)
	f.Await("status=succeeded&account=acme", 8)
}

func TestOneAccountsEndpointsCannotTakeAllByStartingToHang(t *testing.T) {
	f := hooktest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxConnections = 8 })
	for range 10 {
		f.Endpoint("/")
	}
	hooktest.AddEndpoint(f.Account("other", `{}`), f.Receiver.URL+"/healthy")
	publishOther := func() { f.Do("POST /v1/events", `{"account":"other","type":"a","data":{}}`).Want(http.StatusAccepted) }
	f.Publish("a", `{}`)
	publishOther()
	f.Await("status=succeeded", 11)

	f.Hang(http.StatusOK, func(w servertest.Webhook) bool { return w.Path == "/" })
	f.Publish("a", `{}`)
	publishOther()
	f.Await("status=succeeded&account=other", 2)
	hooktest.Equal(t, "requests that had to time out first", len(f.Deliveries("status=retrying")), 0)
}

func TestDeletingAJobTakesItsWebhooksOutOfTheLane(t *testing.T) {
	f := hooktest.Start(t)
	f.Endpoint("/", `"ordered":true`)
	release := f.Hang(http.StatusOK, func(servertest.Webhook) bool { return true })
	before := f.Publish("a", `{}`)
	job := servertest.Decode[wire.Job](f.Acme.Do("POST /v1/jobs", `{"input":{}}`))
	after := f.Publish("a", `{}`)
	f.Acme.Do("DELETE /v1/jobs/"+job.ID, "").Want(http.StatusNoContent)
	release()
	f.Attempted(after, 1)
	hooktest.SameOrder(t, "webhooks", f.Received("/"), []string{before, after})
}

func TestAHealthyEndpointKeepsGoingWhenThoseThatAnsweredStartToHang(t *testing.T) {
	const connections = 4
	f := hooktest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxConnections = connections })
	f.Endpoint("/healthy")
	f.Attempted(f.Publish("warm", `{}`), 1)
	publishToOthers := func() {
		for i := range connections {
			f.Do("POST /v1/events", fmt.Sprintf(`{"account":"other%d","type":"t","data":{}}`, i)).Want(http.StatusAccepted)
		}
	}
	for i := range connections {
		f.Account(fmt.Sprint("other", i), "").Do("POST /v1/endpoints", `{"url":"`+f.Receiver.URL+`/hangs"}`).Want(http.StatusCreated)
	}
	publishToOthers()
	f.Await("status=succeeded", 1+connections)
	f.Hang(http.StatusOK, func(w servertest.Webhook) bool { return w.Path == "/hangs" })
	publishToOthers()
	f.Receiver.Wait(1 + 2*connections)

	hooktest.Equal(t, "the healthy one", f.Attempted(f.Publish("later", `{}`), 1).Status, "succeeded")
	hooktest.Equal(t, "requests that had to time out first", len(f.Deliveries("status=retrying")), 0)
}
