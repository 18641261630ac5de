package servertest

import (
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// Submit submits a job as JSON.
func (c Caller) Submit(body string) wire.Job {
	c.t.Helper()
	return Decode[wire.Job](c.Do("POST /v1/jobs", body).Want(http.StatusAccepted))
}

// Job returns a job as it stands.
func (c Caller) Job(id string) wire.Job {
	c.t.Helper()
	return Decode[wire.Job](c.Do("GET /v1/jobs/"+id, ""))
}

// AwaitJob returns a job once it has a status.
func (c Caller) AwaitJob(id string, status wire.JobStatus) (j wire.Job) {
	c.t.Helper()
	Eventually(c.t, "a job to be "+string(status), func() bool { j = c.Job(id); return j.Status == status })
	return j
}

// Claim waits for the default queue's next job, and returns it and a caller with its lease.
func (c Caller) Claim() (wire.Job, Caller) {
	c.t.Helper()
	claims := Decode[wire.List[wire.Claim]](c.Do("POST /v1/queues/default/claim", "", "Prefer", "wait=20")).Data
	if len(claims) != 1 {
		c.t.Fatalf("claimed %d jobs, want 1", len(claims))
	}
	return claims[0].Job, c.As(claims[0].Lease)
}

// Work takes the default queue's next job and has it succeed with an output.
func (c Caller) Work(output, success string) wire.Job {
	c.t.Helper()
	_, lease := c.Claim()
	lease.Do("PUT /v1/lease/output?name=.txt", output).Want(http.StatusNoContent)
	return Decode[wire.Job](lease.Do("POST /v1/lease/succeed", success))
}

// AdvanceUntil moves the fake clock a step at a time, so that background work runs, until ok is true.
func (s *Server) AdvanceUntil(what string, step time.Duration, ok func() bool) {
	s.t.Helper()
	Eventually(s.t, what, func() bool {
		done := ok()
		if !done {
			s.Clock.Advance(step)
		}
		return done
	})
}
