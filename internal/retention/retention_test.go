package retention_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const (
	retention = time.Minute
	sweep     = 10 * time.Second
)

func start(t *testing.T) (*servertest.Server, servertest.Caller) {
	t.Helper()
	t.Parallel()
	s := servertest.Start(t, servertest.FakeClock, func(s *servertest.Server) { s.Config.Retention = retention })
	return s, s.Account("acme", `{}`)
}

func count(c servertest.Caller, path string) int {
	return len(servertest.Decode[wire.List[struct{}]](c.Do("GET /v1/"+path, "")).Data)
}

// passSweep lets time go by, and returns once a sweep has run: it has removed a job that expires last of all.
func passSweep(s *servertest.Server, d time.Duration) {
	s.Stop()
	s.Clock.Advance(d)
	s.Resume()
	marker := s.Account("marker", `{}`)
	marker.Do("POST /v1/jobs/"+marker.Submit(`{}`).ID+"/cancel", "").Want(200)
	s.Clock.Advance(retention)
	s.AdvanceUntil("a sweep", time.Second, func() bool { return count(marker, "jobs")+count(marker, "events") == 0 })
}

func TestAFinishedJobGoesWithItsFilesAndAnUnfinishedOneStays(t *testing.T) {
	s, acme := start(t)
	acme.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).Want(202)
	done, waiting := s.Work(servertest.Large(""), ""), acme.Submit(`{}`)
	if kept := done.ExpiresAt.Sub(done.FinishedAt.Time); kept != retention {
		t.Errorf("expires_at is %s after finished_at, want %s", kept, retention)
	}
	s.AdvanceUntil("the files to go", sweep, func() bool { return len(s.Blobs())+count(acme, "events?job="+done.ID) == 0 })
	acme.Do("GET /v1/jobs/"+done.ID, "").WantProblem(404)
	acme.Do("GET /v1/jobs/"+waiting.ID, "").Want(200)
	if n := count(acme, "usage"); n != 1 {
		t.Errorf("the usage has %d rows, want 1", n)
	}
}

func TestAJobStaysWhileItsDeliveryIsDue(t *testing.T) {
	s, acme := start(t)
	receiver := servertest.NewReceiver(t)
	receiver.Status(500)
	acme.Submit(`{"webhook_url":"` + receiver.URL + `","webhook_events":["job.succeeded"]}`)
	j := s.Work("out", "")
	receiver.Wait(1)
	passSweep(s, 2*retention)
	acme.Do("GET "+j.OutputURL, "").Want(200)
	if events, deliveries := count(acme, "events?type=job.succeeded"), count(acme, "deliveries?status=retrying"); events != 1 || deliveries != 1 {
		t.Errorf("%d events and %d deliveries are left, want one of each", events, deliveries)
	}
	receiver.Status(200)
	s.AdvanceUntil("all to go", time.Minute, func() bool { return count(acme, "jobs")+count(acme, "events")+count(acme, "deliveries") == 0 })
}

func TestAnAnalysisStaysSevenDaysAndACaseUntilDeleted(t *testing.T) {
	s, acme := start(t)
	acme.Upload("POST /v1/analyses", servertest.File("file", "a.pdf", "%PDF-")).Want(202)
	acme.Upload("POST /api/v1/upload-service/pdf/upload", servertest.File("files", "a.pdf", "%PDF-")).Want(200)
	analysis, kept := s.Work("out", ""), s.Work("out", "")
	passSweep(s, 7*24*time.Hour-6*time.Hour)
	acme.Do("GET /v1/analyses/"+analysis.ID, "").Want(200)
	passSweep(s, 6*time.Hour)
	acme.Do("GET /v1/analyses/"+analysis.ID, "").WantProblem(404)
	passSweep(s, 1000*24*time.Hour)
	acme.Do("GET /api/v1/upload-service/download/"+kept.ID, "").Want(200)
}

func TestDeletingAnAccountRemovesAllOfItAndNothingElse(t *testing.T) {
	s, acme := start(t)
	receiver := servertest.NewReceiver(t)
	receiver.Status(500)
	s.Do("PUT /v1/accounts/acme", `{"quota":{"jobs":3,"period":"total"}}`).Want(200)
	acme.Do("POST /v1/endpoints", `{"url":"`+receiver.URL+`"}`).Want(201)
	for range 5 {
		acme.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).Want(202)
	}
	s.Work(servertest.Large(""), "")
	_, lease := s.Claim()
	others := s.Account("other", `{}`).Submit(`{}`)

	s.Do("DELETE /v1/accounts/acme", "").Want(204)
	acme.Do("GET /v1/jobs", "").WantProblem(401)
	lease.Do("POST /v1/lease/succeed", "").WantProblem(409)
	servertest.Eventually(t, "the files to go", func() bool { return len(s.Blobs()) == 0 })
	if position := *s.Job(others.ID).QueuePosition; position != 1 {
		t.Errorf("the other account's job is at %d, want 1", position)
	}
	again := s.Account("acme", `{"quota":{"jobs":1,"period":"total"}}`)
	for _, path := range []string{"jobs", "events", "deliveries", "endpoints"} {
		if n := count(again, path); n > 0 {
			t.Errorf("a new account of the same id has %d %s", n, path)
		}
	}
	if status := again.Submit(`{}`).Status; status != wire.JobQueued {
		t.Errorf("its first job is %s, want queued", status)
	}
	s.Do("DELETE /v1/accounts/_operator", "").WantProblem(409)
}

func TestAStartRemovesOnlyTheFilesThatACrashLeft(t *testing.T) {
	s, acme := start(t)
	acme.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).Want(202)
	s.Stop()
	dir := filepath.Dir(s.Blobs()[0])
	orphan, foreign := filepath.Join(dir, "01900000-0000-7000-8000-000000000000"), filepath.Join(dir, "notes.txt")
	for _, path := range []string{orphan, foreign} {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.Resume()
	servertest.Eventually(t, "the orphan to go", func() bool { _, err := os.Stat(orphan); return err != nil })
	s.Restart()
	if left := s.Blobs(); len(left) != 2 {
		t.Errorf("%v are left, want the job's file and notes.txt", left)
	}
}
