package job_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func wantQuota(t *testing.T, c servertest.Caller, want string) {
	t.Helper()
	q := servertest.Decode[wire.Account](c.Do("GET /v1/accounts/me", "")).Quota
	equal(t, "the quota", fmt.Sprintf("%d used, %d reserved", q.Used, q.Reserved), want)
}

func TestHeldJobsTakeFreedUnitsOldestFirst(t *testing.T) {
	s, acme := start(t, `{"quota":{"jobs":1,"period":"total"}}`)
	first, second, third, fourth := acme.Submit(`{}`), acme.Submit(`{}`), acme.Submit(`{}`), acme.Submit(`{}`)
	equal(t, "the statuses", first.Status+" "+second.Status, "queued quota_pending")
	wantQuota(t, acme, "0 used, 1 reserved")
	wantEvents(t, acme, second.ID)

	_, lease := s.Claim()
	lease.Do("POST /v1/lease/fail", "").Want(200)
	acme.AwaitJob(second.ID, wire.JobQueued)
	acme.Do("DELETE /v1/jobs/"+second.ID, "").Want(204)
	equal(t, "the next job", s.Work("", "").ID, third.ID)

	equal(t, "the code", acme.AwaitJob(fourth.ID, wire.JobQuotaExceeded).Error.Code, wire.CodeQuotaExceeded)
	wantEvents(t, acme, fourth.ID, "job.quota_exceeded")
	acme.Do("DELETE /v1/jobs/"+third.ID, "").Want(204)
	equal(t, "a new job's status", acme.Submit(`{}`).Status, wire.JobQuotaExceeded)
	wantQuota(t, acme, "1 used, 0 reserved")

	alerts := list[wire.Event](s.Caller, "/v1/feed?account=_operator")
	if len(alerts) != 1 || alerts[0].Type != wire.AlertQuotaExhausted {
		t.Errorf("the operator's alerts are %+v, want one quota.exhausted", alerts)
	}
}

func TestJobsSubmittedAtOnceNeverPassTheQuota(t *testing.T) {
	s, acme := start(t, `{"quota":{"jobs":5,"period":"month"}}`)
	eachAtOnce(300, func(int) { acme.Submit(`{}`) })
	claims := claim(s.Caller, "default", `{"max":100}`)
	equal(t, "jobs admitted", len(claims), 5)
	for _, c := range claims {
		s.As(c.Lease).Do("POST /v1/lease/succeed", "").Want(200)
	}
	servertest.Eventually(t, "the held jobs to be refused", func() bool {
		return len(list[wire.Job](acme, "/v1/jobs?limit=1000&status=quota_exceeded")) == 295
	})
}

func TestAJobCountsInThePeriodThatAdmittedIt(t *testing.T) {
	for period, end := range map[string]string{"day": "2027-03-11T00:00:00.000Z", "month": "2027-04-01T00:00:00.000Z"} {
		t.Run(period, func(t *testing.T) {
			s, acme := start(t, `{"quota":{"jobs":1,"period":"`+period+`"}}`)
			acme.Submit(`{}`)
			held := acme.Submit(`{}`)
			resets := servertest.Decode[wire.Account](acme.Do("GET /v1/accounts/me", "")).Quota.ResetsAt
			equal(t, "resets_at", resets.String(), end)
			s.Stop() // the clock would otherwise pass every tick on the way
			s.Clock.Advance(resets.Sub(s.Clock.Now()) - time.Second)
			s.Resume()
			s.AdvanceUntil("the new period", time.Second, func() bool { return acme.Job(held.ID).Status == wire.JobQueued })
			s.Work("", "")
			wantQuota(t, acme, "0 used, 1 reserved")
		})
	}
}

func TestAChangeOfQuotaSettlesHeldJobs(t *testing.T) {
	for quota, want := range map[string]wire.JobStatus{
		`{"jobs":2,"period":"month"}`: wire.JobQueued, `null`: wire.JobQueued, `{"jobs":0,"period":"day"}`: wire.JobQuotaExceeded,
	} {
		t.Run(quota, func(t *testing.T) {
			s, acme := start(t, `{"quota":{"jobs":1,"period":"day"}}`)
			admitted, held := acme.Submit(`{}`), acme.Submit(`{}`)
			s.Do("PUT /v1/accounts/acme", `{"quota":`+quota+`}`).Want(200)
			acme.AwaitJob(held.ID, want)
			equal(t, "the admitted job's status", acme.Job(admitted.ID).Status, wire.JobQueued)
		})
	}
}
