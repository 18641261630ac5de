package job_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestALostWorkersJobRunsAgainHoweverShortTheTimeLimit(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.JobTimeout = s.Config.Lease / 2 })
	j := acme.Submit(`{}`)
	_, lease := s.Claim()
	s.Clock.Advance(s.Config.JobTimeout - time.Second)
	lease.Do("POST /v1/lease/progress", "").Want(200)
	s.AdvanceUntil("the job to be taken back", time.Second, func() bool { return acme.Job(j.ID).Status != wire.JobRunning })
	equal(t, "the status", acme.Job(j.ID).Status, wire.JobQueued)

	_, lease = s.Claim()
	s.Clock.Advance(s.Config.JobTimeout + 3*time.Second)
	lease.Do("POST /v1/lease/succeed", "").WantProblem(409)
	equal(t, "the error of a run that was too long", acme.AwaitJob(j.ID, wire.JobFailed).Error.Code, wire.CodeTimeout)
}

func TestADamagedJobIsFailedAndItsQueueGoesOn(t *testing.T) {
	s, acme := start(t, `{}`)
	badCallback := acme.Submit(`{"webhook_url":"` + servertest.NewReceiver(t).URL + `"}`)
	badAccount := s.Account("damaged", `{}`).Submit(`{}`)
	whole := acme.Submit(`{}`)
	s.Exec("UPDATE ringback.jobs SET callback = substr(callback, 1, 30)")
	s.Exec("UPDATE ringback.accounts SET secrets = substr(secrets, 1, 30) WHERE id = 'damaged'")
	claimed, _ := s.Claim()
	equal(t, "the claimed job", claimed.ID, whole.ID)
	equal(t, "claims in the damaged account's turn", len(claim(s.Caller, "default", "")), 0)
	for _, j := range []wire.Job{badCallback, badAccount} {
		equal(t, "the error", s.AwaitJob(j.ID, wire.JobFailed).Error.Code, wire.CodeInternal)
	}
	wantEvents(t, acme, badCallback.ID, "job.queued", "job.failed")
}

func TestManyAccountsWithStalledFetchesHoldUpNoOther(t *testing.T) {
	o := newOrigin(t)
	s, acme := start(t, `{}`)
	const accounts = 160
	for i := range accounts {
		slow := s.Account(fmt.Sprint("slow", i), `{}`)
		for range 4 {
			slow.Submit(`{"file_url":"` + o.URL + `/stall"}`)
		}
	}
	servertest.Eventually(t, "every account's first fetch, and all further ones that may run", func() bool { return o.stalled.Load() == accounts+64 })
	acme.AwaitJob(acme.Submit(`{"file_url":"`+o.URL+`/file/a"}`).ID, wire.JobQueued)
}
