package job_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestAQueueExistsOnceConfiguredOrClaimedFrom(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.Queues = map[string]config.Queue{"ocr": {}} })
	ocr := acme.Submit(`{"queue":"ocr"}`)
	acme.Do("POST /v1/jobs", `{"queue":"new"}`).WantProblem(422, "queue", `"new"`)
	equal(t, "claims from a new queue", len(claim(s.Caller, "new", "")), 0)
	equal(t, "the position in it", *acme.Submit(`{"queue":"new"}`).QueuePosition, 1)
	equal(t, "claims from default", len(claim(s.Caller, "default", "")), 0)
	equal(t, "the job of ocr", claim(s.Caller, "ocr", "")[0].Job.ID, ocr.ID)
}

// eachAtOnce calls f for 0 to n-1 from enough goroutines that their writes share commits.
func eachAtOnce(n int, f func(i int)) {
	const goroutines = 48
	var all sync.WaitGroup
	for first := range goroutines {
		all.Go(func() {
			for i := first; i < n; i += goroutines {
				f(i)
			}
		})
	}
	all.Wait()
}

func TestPositionsMatchAPlainListInALongQueue(t *testing.T) {
	s, acme := start(t, `{}`)
	line := make([]string, 4300) // past the largest block of tickets
	eachAtOnce(len(line), func(int) {
		j := acme.Submit(`{}`)
		line[*j.QueuePosition-1] = j.ID
	})
	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		leaving := random.Perm(len(line))[:200]
		eachAtOnce(len(leaving), func(i int) {
			if id := line[leaving[i]]; i%2 == 0 {
				acme.Do("POST /v1/jobs/"+id+"/cancel", "").Want(200)
			} else {
				acme.Do("DELETE /v1/jobs/"+id, "").Want(204)
			}
			line[leaving[i]] = ""
		})
		line = slices.DeleteFunc(line, func(id string) bool { return id == "" })

		claims := claim(s.Caller, "default", `{"max":70}`)
		for i, c := range claims {
			equal(t, "the job claimed", c.Job.ID, line[i])
		}
		s.As(claims[0].Lease).Do("POST /v1/lease/release", "").Want(204)
		line = slices.Delete(line, 1, len(claims))

		for i := 0; i < len(line); i += 1 + random.IntN(40) {
			j := acme.Job(line[i])
			equal(t, "position and total", fmt.Sprint(*j.QueuePosition, *j.QueueTotal), fmt.Sprint(i+1, len(line)))
		}
	}
}

func TestTheEstimateFollowsRunTimesAndWorkers(t *testing.T) {
	s, acme := start(t, `{}`)
	equal(t, "the estimate before any run", *acme.Submit(`{}`).EstimatedWaitSeconds, 10)
	_, lease := s.Claim()
	s.Clock.Advance(20 * time.Second)
	lease.Do("POST /v1/lease/succeed", "").Want(200)
	var last wire.Job
	for range 6 {
		last = acme.Submit(`{}`)
	}
	equal(t, "the estimate for six jobs", *last.EstimatedWaitSeconds, 120)
	claim(s.Caller, "default", `{"max":2}`)
	equal(t, "the estimate for four jobs and two workers", *acme.Job(last.ID).EstimatedWaitSeconds, 40)
}

func TestMaxRunningLetsOtherAccountsPass(t *testing.T) {
	s, acme := start(t, `{"max_running":1}`)
	first, second, third := acme.Submit(`{}`), acme.Submit(`{}`), acme.Submit(`{}`)
	others := s.Account("other", `{}`).Submit(`{}`)
	claims := claim(s.Caller, "default", `{"max":2}`)
	if len(claims) != 2 || claims[0].Job.ID != first.ID || claims[1].Job.ID != others.ID {
		t.Fatalf("claimed %+v, want the first job of each account", claims)
	}
	equal(t, "further claims", len(claim(s.Caller, "default", "")), 0)
	for _, free := range []struct {
		by          servertest.Caller
		route, body string
		next        wire.Job
	}{{s.As(claims[0].Lease), "POST /v1/lease/succeed", "", second}, {s.Caller, "PUT /v1/accounts/acme", `{"max_running":null}`, third}} {
		var freeing sync.WaitGroup
		freeing.Go(func() { free.by.Do(free.route, free.body).Want(200) })
		j, _ := s.Claim()
		freeing.Wait()
		equal(t, "the job after "+free.route, j.ID, free.next.ID)
	}
}

func TestMaxUnfinishedRefusesUntilAJobEnds(t *testing.T) {
	s, acme := start(t, `{"max_unfinished":2}`)
	acme.Submit(`{}`)
	acme.Submit(`{}`)
	acme.Upload("POST /v1/jobs", servertest.File("file", "a", servertest.Large(""))).WantProblem(429, "max_unfinished")
	equal(t, "files on disk", len(s.Blobs()), 0)
	s.Work("", "")
	acme.Submit(`{}`)
}

func TestADisabledAccountReadsButSubmitsNothing(t *testing.T) {
	s, acme := start(t, `{}`)
	acme.Submit(`{}`)
	s.Do("PUT /v1/accounts/acme", `{"disabled":true}`).Want(200)
	acme.Do("POST /v1/jobs", `{}`).WantProblem(403, "disabled")
	acme.Do("GET "+s.Work("out", "").OutputURL, "").Want(200)
}
