package job_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func accountsOf(claims []wire.Claim) string {
	var accounts []string
	for _, c := range claims {
		accounts = append(accounts, c.Job.Account)
	}
	return strings.Join(accounts, " ")
}

func TestAnAccountsOneJobDoesNotWaitForAnothersMany(t *testing.T) {
	s, acme := start(t, `{}`)
	eachAtOnce(500, func(int) { acme.Submit(`{}`) })
	j := s.Account("small", `{}`).Submit(`{}`)
	equal(t, "its position and total", fmt.Sprint(*j.QueuePosition, *j.QueueTotal), "2 501")
	equal(t, "the claims", accountsOf(claim(s.Caller, "default", `{"max":4}`)), "acme small acme acme")
}

func TestAWeightIsTheJobsOfATurn(t *testing.T) {
	s, acme := start(t, `{"weight":3}`)
	free := s.Account("free", `{}`)
	for range 7 {
		acme.Submit(`{}`)
		free.Submit(`{}`)
	}
	equal(t, "the claims", accountsOf(claim(s.Caller, "default", `{"max":11}`)), "acme acme acme free acme acme acme free acme free free")
	s.Do("PUT /v1/accounts/acme", `{"weight":0}`).WantProblem(422, "weight")
	equal(t, "the weight after null", servertest.Decode[wire.Account](s.Do("PUT /v1/accounts/acme", `{"weight":null}`)).Weight, 1)
}

// The lines are long enough to fill blocks of tickets, which the model's are not.
func TestPositionsAreTheOrderOfClaims(t *testing.T) {
	s, _ := start(t, `{}`, func(s *servertest.Server) { s.Config.Limits.MaxAccountRate = 1e6 })
	var accounts []servertest.Caller
	for i, fields := range []string{`{}`, `{"weight":5}`, `{"weight":2}`, `{"max_running":40}`} {
		accounts = append(accounts, s.Account(fmt.Sprint("a", i), fields))
	}
	eachAtOnce(1200, func(i int) {
		random := rand.New(rand.NewPCG(7, uint64(i)))
		accounts[min(random.IntN(6), random.IntN(4))].Submit(fmt.Sprintf(`{"priority":%d}`, []int{0, 0, 0, 5, -5, -1000, 1000}[random.IntN(7)]))
	})
	claim(s.Caller, "default", `{"max":13}`)
	positions := map[string]int64{}
	for after := ""; ; {
		page := servertest.Decode[wire.List[wire.Job]](s.Do("GET /v1/jobs?status=queued&limit=1000&after="+after, ""))
		for _, j := range page.Data {
			if j.WaitingFor != wire.WaitMaxRunning {
				positions[j.ID] = *j.QueuePosition
			}
		}
		after = page.Next
		if after == "" {
			break
		}
	}
	claims := append(claim(s.Caller, "default", `{"max":700}`), claim(s.Caller, "default", `{"max":700}`)...)
	equal(t, "the jobs that could start", len(claims), len(positions))
	for i, c := range claims {
		equal(t, "the position of a claim", positions[c.Job.ID], int64(i+1))
	}
}

func TestANewJobsPositionFollowsItsPriority(t *testing.T) {
	_, acme := start(t, `{}`)
	for _, step := range []struct{ priority, position int64 }{{0, 1}, {-1, 2}, {0, 2}, {2, 1}, {1, 2}, {2, 2}, {-3, 7}, {-1, 7}} {
		j := acme.Submit(fmt.Sprintf(`{"priority":%d}`, step.priority))
		equal(t, fmt.Sprint("the position at priority ", step.priority), *j.QueuePosition, step.position)
	}
	acme.Do("POST /v1/jobs", `{"priority":1001}`).WantProblem(422, "priority")
}

func TestAQueuedJobSaysWhatItWaitsFor(t *testing.T) {
	s, acme := start(t, `{"max_running":1}`)
	want := func(id string, reason wire.WaitReason, seconds int64) {
		t.Helper()
		j := acme.Job(id)
		equal(t, "the reason and the estimate", fmt.Sprint(j.WaitingFor, " ", *j.EstimatedWaitSeconds), fmt.Sprint(reason, " ", seconds))
	}
	first := acme.Submit(`{}`)
	second := acme.Submit(`{}`)
	later := acme.Submit(`{"run_at":"` + wire.At(s.Clock.Now().Add(time.Hour)).String() + `"}`)
	want(first.ID, wire.WaitWorker, 10)
	want(later.ID, wire.WaitRunAt, 3600)
	_, lease := s.Claim()
	want(second.ID, wire.WaitMaxRunning, 10)
	lease.Do("POST /v1/lease/fail", `{"retry":true,"retry_after":45}`).Want(200)
	want(first.ID, wire.WaitRetry, 45)
	want(second.ID, wire.WaitTurn, 10)
	acme.Do("POST /v1/jobs", `{"run_at":"2040-01-01"}`).WantProblem(422, "run_at", "year")
}

func TestRunsBackOff(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) {
		s.Config.Queues = map[string]config.Queue{"default": {Backoff: 4 * time.Second, Runs: 4}}
	})
	id := acme.Submit(`{}`).ID
	for _, delay := range []time.Duration{4 * time.Second, 8 * time.Second, 16 * time.Second} {
		_, lease := s.Claim()
		lease.Do("POST /v1/lease/fail", `{"retry":true,"retry_after":-1}`).WantProblem(422, "retry_after")
		lease.Do("POST /v1/lease/fail", `{"retry":true}`).Want(200)
		equal(t, "the next run", acme.Job(id).RunAt, wire.At(s.Clock.Now().Add(delay)))
		s.Clock.Advance(delay - time.Millisecond)
		equal(t, "claims before it", len(claim(s.Caller, "default", "")), 0)
		s.Clock.Advance(time.Millisecond)
	}
	s.Work("", "")
	wantEvents(t, acme, id, "job.queued", "job.running", "job.running", "job.running", "job.running", "job.succeeded")
}

func TestAWaitingClaimGetsAJobWhenItsTimeComes(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	at := wire.At(time.Now().Add(300 * time.Millisecond))
	s.Account("acme", `{}`).Submit(`{"run_at":"` + at.String() + `"}`)
	j, _ := s.Claim()
	if j.StartedAt.Before(at.Time) {
		t.Errorf("it started at %s, before %s", j.StartedAt, at)
	}
}

func TestManyJobsAreCanceledByAFilter(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.Queues = map[string]config.Queue{"default": {}, "ocr": {}} })
	others := s.Account("other", `{}`).Submit(`{"queue":"ocr"}`)
	kept := acme.Submit(`{}`)
	eachAtOnce(450, func(int) { acme.Submit(`{"queue":"ocr"}`) })
	withFile := upload(acme, servertest.Field("queue", "ocr"), servertest.File("file", "a", servertest.Large("")))
	cancel := func(body string) int64 {
		return servertest.Decode[wire.Canceled](acme.Do("POST /v1/jobs/cancel", body)).Count
	}
	equal(t, "a dry run's count", cancel(`{"queue":"ocr","dry_run":true}`), 451)
	equal(t, "those that run", cancel(`{"queue":"ocr","status":"running"}`), 0)
	equal(t, "those from long ago", cancel(`{"until":"2020-01-01"}`), 0)
	acme.Do("POST /v1/jobs/cancel?dry_run=true", `{}`).WantProblem(422, "dry_run", "body")
	acme.Do("POST /v1/jobs/cancel", `{"status":"failed"}`).WantProblem(422, "status")
	acme.Do("POST /v1/jobs/cancel", "").WantProblem(422, "empty")
	equal(t, "the count", cancel(`{"queue":"ocr"}`), 451)
	equal(t, "the count again", cancel(`{"queue":"ocr"}`), 0)
	equal(t, "the other jobs", fmt.Sprint(acme.Job(kept.ID).Status, " ", s.Job(others.ID).Status), "queued queued")
	equal(t, "files on disk", len(s.Blobs()), 0)
	wantEvents(t, acme, withFile.ID, "job.queued", "job.canceled")
}
