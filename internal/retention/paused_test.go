package retention_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func addEndpoint(c servertest.Caller, url, fields string) string {
	return servertest.Decode[wire.Endpoint](c.Do("POST /v1/endpoints", `{"url":"`+url+`",`+fields+`}`)).ID
}

func TestAPausedEndpointKeepsItsEventsButNoJobOrFile(t *testing.T) {
	s, acme := start(t)
	receiver := servertest.NewReceiver(t)
	e := addEndpoint(acme, receiver.URL, `"paused":true`)
	acme.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).Want(202)
	s.Work(servertest.Large(""), "")
	s.AdvanceUntil("the job and its files to go", time.Second, func() bool { return count(acme, "jobs")+len(s.Blobs()) == 0 })
	passSweep(s, 30*24*time.Hour)
	acme.Do("POST /v1/endpoints/"+e+"/resume", "").Want(200)
	receiver.Wait(3)
}

func TestASlowEndpointHoldsAJobForAWeekAtMost(t *testing.T) {
	s, acme := start(t)
	receiver := servertest.NewReceiver(t)
	receiver.Answer(func(w http.ResponseWriter, _ servertest.Webhook) { w.WriteHeader(http.StatusInternalServerError) })
	addEndpoint(acme, receiver.URL, `"ordered":true`)
	s.Config.DisableAfter = 1000 * time.Hour
	acme.Submit(`{}`)
	j := s.Work("out", "")
	passSweep(s, 6*24*time.Hour)
	acme.Do("GET "+j.OutputURL, "").Want(200)
	passSweep(s, 24*time.Hour)
	acme.Do("GET "+j.OutputURL, "").Want(404)
	if n := count(acme, "deliveries?status=pending"); n != 2 {
		t.Errorf("%d deliveries still wait, want 2", n)
	}
}

func TestRetentionCountsFromTheEndOfADeliveryThatWasNeverSent(t *testing.T) {
	s, acme := start(t)
	receiver := servertest.NewReceiver(t)
	receiver.Status(http.StatusGone)
	e := addEndpoint(acme, receiver.URL, `"paused":true`)
	events := strings.Repeat(`,{"account":"acme","type":"a","data":{}}`, 300)
	s.Do("POST /v1/events/batch", `{"events":[`+events[1:]+`]}`).Want(202)
	passSweep(s, 10*retention)

	// The marker ends just before the deliveries do, so the sweep that removes it has passed them over.
	marker := s.Account("marker", `{}`)
	s.Do("POST /v1/events", `{"account":"marker","type":"a","data":{}}`).Want(202)
	s.Clock.Advance(retention / 2)
	acme.Do("POST /v1/endpoints/"+e+"/resume", "").Want(200)
	servertest.Eventually(t, "all to be abandoned", func() bool { return count(acme, "deliveries?status=pending") == 0 })
	s.Stop()
	s.Clock.Advance(retention/2 + time.Second)
	s.Resume()
	servertest.Eventually(t, "a sweep", func() bool { return count(marker, "events") == 0 })
	if n := count(acme, "deliveries?limit=1000&status=abandoned"); n != 300 {
		t.Errorf("%d abandoned deliveries are left to recover, want 300", n)
	}
	s.AdvanceUntil("them to go in their time", time.Second, func() bool { return count(acme, "events") == 0 })
}

func TestANewAccountDoesNotSeeTheUsageOfADeletedOneWithItsID(t *testing.T) {
	s, acme := start(t)
	units := func(c servertest.Caller) (sum int64) {
		for _, u := range servertest.Decode[wire.List[wire.Usage]](c.Do("GET /v1/usage?account=acme", "")).Data {
			sum += u.Units
		}
		return sum
	}
	acme.Submit(`{}`)
	s.Work("", `{"units":7}`)
	s.Do("DELETE /v1/accounts/acme", "").Want(204)
	again := s.Account("acme", `{}`)
	if n := count(again, "usage"); n != 0 {
		t.Errorf("the new account sees %d rows", n)
	}
	again.Submit(`{}`)
	s.Work("", `{"units":2}`)
	if own, billed := units(again), units(s.Caller); own != 2 || billed != 9 {
		t.Errorf("the customer sees %d units and the operator %d, want 2 and 9", own, billed)
	}
}
