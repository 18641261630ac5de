package job_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// wantLost checks that every route refuses a lease.
func wantLost(lease servertest.Caller) {
	for _, route := range []string{
		"GET /v1/lease", "GET /v1/lease/input", "PUT /v1/lease/output",
		"POST /v1/lease/progress", "POST /v1/lease/succeed", "POST /v1/lease/fail", "POST /v1/lease/release",
	} {
		lease.Do(route, "").WantProblem(409, "lease is lost")
	}
}

func TestProgressShowsAndOnlyANewIterationIsAnEvent(t *testing.T) {
	s, acme := start(t, `{}`)
	id := acme.Submit(`{}`).ID
	_, lease := s.Claim()
	for _, step := range [][2]string{
		{`{"stage":"ocr","percent":0}`, "ocr 0 1 2"}, {`{"percent":12.5}`, "ocr 12.5 1 2"}, {`{"new_iteration":true}`, "ocr 12.5 2 3"}, {``, "ocr 12.5 2 3"},
	} {
		lease.Do("POST /v1/lease/progress", step[0]).Want(200)
		j := acme.Job(id)
		equal(t, "stage, percent, iteration and sequence", fmt.Sprint(j.Stage, " ", *j.Percent, j.Iteration, j.Sequence), step[1])
	}
	lease.Do("POST /v1/lease/progress", `{"percent":101}`).WantProblem(422, "percent")
	lease.Do("POST /v1/lease/succeed", `{"units":-1}`).WantProblem(422, "units")
	lease.Do("POST /v1/lease/fail", `{"code":"encrypted","message":"remove the password"}`).Want(200)
	equal(t, "the error", *acme.Job(id).Error, wire.JobError{Code: "encrypted", Message: "remove the password"})
	wantEvents(t, acme, id, "job.queued", "job.running", "job.running", "job.failed")
}

func TestARetryCostsARunAndAReleaseNone(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.JobBackoff = 0 })
	id := acme.Submit(`{}`).ID
	acme.Submit(`{}`)
	for range 4 {
		_, lease := s.Claim()
		lease.Do("POST /v1/lease/release", "").Want(204)
		wantLost(lease)
	}
	for _, want := range []wire.JobStatus{wire.JobQueued, wire.JobQueued, wire.JobFailed} {
		j, lease := s.Claim()
		equal(t, "the job at the front", j.ID, id)
		lease.Do("PUT /v1/lease/output", servertest.Large("")).Want(204)
		equal(t, "the status", servertest.Decode[wire.Job](lease.Do("POST /v1/lease/fail", `{"retry":true}`)).Status, want)
		equal(t, "files on disk", len(s.Blobs()), 0)
	}
	equal(t, "the code", acme.Job(id).Error.Code, wire.CodeWorkerFailed)
}

func TestAJobWhoseWorkerIsLostRunsThreeTimes(t *testing.T) {
	s, acme := start(t, `{}`)
	id := acme.Submit(`{}`).ID
	var earlier []servertest.Caller
	for range 3 {
		_, lease := s.Claim()
		for _, lost := range earlier {
			wantLost(lost)
		}
		earlier = append(earlier, lease)
		s.Clock.Advance(s.Config.Lease)
		s.AdvanceUntil("the job to be taken back", time.Second, func() bool { return acme.Job(id).Status != wire.JobRunning })
	}
	equal(t, "the code", acme.Job(id).Error.Code, wire.CodeWorkerLost)
	wantEvents(t, acme, id, "job.queued", "job.running", "job.running", "job.running", "job.failed")
}

func TestALiveWorkerKeepsItsJobUntilTheTimeLimit(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.JobTimeout = 5 * time.Minute })
	id := acme.Submit(`{}`).ID
	_, lease := s.Claim()
	for i := range 14 {
		if s.Clock.Advance(20 * time.Second); i == 7 {
			s.Restart()
		}
		lease.Do("POST /v1/lease/progress", "").Want(200)
	}
	s.AdvanceUntil("the time limit", time.Second, func() bool { return lease.Do("POST /v1/lease/progress", "").Status == 409 })
	equal(t, "the code", acme.Job(id).Error.Code, wire.CodeTimeout)
	wantEvents(t, acme, id, "job.queued", "job.running", "job.failed")
}

func TestFinishingAsTheLeaseExpiresGivesOneFinalStatus(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.JobRuns = 1 })
	for range 40 {
		acme.Submit(`{}`)
	}
	claims := claim(s.Caller, "default", `{"max":40}`)
	statuses := make([]int, len(claims))
	var workers sync.WaitGroup
	for i, c := range claims {
		workers.Go(func() {
			if i == len(claims)/2 {
				s.Clock.Advance(s.Config.Lease)
			}
			statuses[i] = s.As(c.Lease).Do("POST /v1/lease/succeed", "").Status
		})
	}
	workers.Wait()
	for i, c := range claims {
		want := map[int]wire.JobStatus{200: wire.JobSucceeded, 409: wire.JobFailed}[statuses[i]]
		equal(t, "the status", acme.Job(c.Job.ID).Status, want)
		wantEvents(t, acme, c.Job.ID, "job.queued", "job.running", "job."+string(want))
	}
}

func TestEachJobGoesToOneOfManyWorkers(t *testing.T) {
	s, acme := start(t, `{}`)
	var workers sync.WaitGroup
	var taken sync.Map
	for range 20 {
		workers.Go(func() {
			j, _ := s.Claim()
			_, twice := taken.LoadOrStore(j.ID, true)
			equal(t, "claimed twice", twice, false)
		})
	}
	for range 20 {
		acme.Submit(`{}`)
	}
	workers.Wait()
}
