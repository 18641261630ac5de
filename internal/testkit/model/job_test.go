package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

type job struct {
	id       string
	of       *account
	callback bool
	status   wire.JobStatus
	code     string
	stage    string
	deleted  bool
	// events are the names of its events, in order.
	events []string
	runs   int
	// turn is when it joined the queue, in comparisons. Two accounts' held jobs may be let in in either order.
	turn     int
	admitted time.Time
	lease    *lease
}

type lease struct {
	token          string
	job            *job
	began, expires time.Time
}

func (j *job) in(statuses ...wire.JobStatus) bool { return slices.Contains(statuses, j.status) }

func (j *job) reserves() bool { return !j.deleted && j.in(wire.JobQueued, wire.JobRunning) }

func (w *world) announce(j *job, status wire.JobStatus, code string) {
	j.status, j.code = status, code
	if status != wire.JobRunning {
		j.lease = nil
	}
	name := fmt.Sprint(j.id, " ", len(j.events)+1)
	j.events = append(j.events, name)
	j.of.expect(name, &event{kind: "job." + string(status), job: j}, j.callback)
}

// usage returns the units of the present period that are used and reserved.
func (w *world) usage(a *account) (used, reserved int64) {
	layout := map[wire.Period]string{wire.Day: time.DateOnly, wire.Month: "2006-01"}[a.quota.Period]
	for _, j := range a.admitted {
		switch {
		case j.admitted.Format(layout) != w.clock.Now().Format(layout):
		case j.in(wire.JobSucceeded):
			used++
		case j.reserves():
			reserved++
		}
	}
	return used, reserved
}

func (w *world) admit(j *job) {
	if q := j.of.quota; q != nil {
		switch used, reserved := w.usage(j.of); {
		case used >= q.Jobs:
			w.announce(j, wire.JobQuotaExceeded, wire.CodeQuotaExceeded)
			return
		case used+reserved >= q.Jobs:
			j.status = wire.JobQuotaPending
			return
		}
	}
	j.turn, j.admitted, j.of.admitted = w.comparisons, w.clock.Now(), append(j.of.admitted, j)
	w.announce(j, wire.JobQueued, "")
}

func (w *world) endRun(j *job, code string, retry bool) {
	if !retry || j.runs == maxRuns {
		w.announce(j, wire.JobFailed, code)
		return
	}
	j.status, j.stage, j.lease = wire.JobQueued, "", nil
}

// catchUp does what the server does in the background, and reports whether there was any.
func (w *world) catchUp() (moved bool) {
	for _, j := range w.jobs {
		if l := j.lease; l != nil && w.clock.Now().After(l.expires) {
			moved = true
			if renewed := l.expires.Add(-leaseTime); renewed.Before(l.began.Add(jobTimeout)) {
				w.endRun(j, wire.CodeWorkerLost, true)
			} else {
				w.endRun(j, wire.CodeTimeout, false)
			}
			w.counts["leases lapsed"]++
		}
	}
	for _, j := range w.jobs {
		if j.in(wire.JobQuotaPending) {
			if w.admit(j); !j.in(wire.JobQuotaPending) {
				moved = true
				w.counts["held jobs settled"]++
			}
		}
	}
	return moved
}

// compareJobs allows no delay unless background work is due: what was acknowledged shows on every node at once.
func (w *world) compareJobs() {
	w.t.Helper()
	w.comparisons++
	moved, node := w.catchUp(), w.admin()
	w.comparisons++
	if moved {
		w.await(func() string { return w.jobsDiffer(node) })
	} else if problem := w.jobsDiffer(node); problem != "" {
		w.t.Fatal(problem)
	}
}

func (w *world) jobsDiffer(node servertest.Caller) (problem string) {
	listed := all[wire.Job](node, "/v1/jobs?")
	if slices.Reverse(listed); len(listed) != len(w.jobs) {
		return differs("jobs", len(listed), len(w.jobs))
	}
	queued := where(w.jobs, func(j *job) bool { return j.in(wire.JobQueued) })
	for i, j := range w.jobs {
		got := listed[i]
		problem = cmp.Or(problem, differs("a job",
			[]any{got.ID, got.Status, got.Sequence, got.Stage, cmp.Or(got.Error, &wire.JobError{}).Code},
			[]any{j.id, j.status, len(j.events), j.stage, j.code}))
		if problem == "" && j.in(wire.JobQueued) {
			ahead := len(where(queued, func(o *job) bool { return o.turn < j.turn }))
			abreast := len(where(queued, func(o *job) bool { return o.turn == j.turn }))
			at := int(*got.QueuePosition)
			problem = differs("the place of "+j.id, []any{at, *got.QueueTotal}, []any{min(max(at, ahead+1), ahead+abreast), len(queued)})
		}
	}
	for _, a := range where(w.accounts, func(a *account) bool { return a.quota != nil }) {
		got := servertest.Decode[wire.Account](node.Do("GET /v1/accounts/"+a.id, "")).Quota
		used, reserved := w.usage(a)
		problem = cmp.Or(problem, differs(a.id+"'s used and reserved", []int64{got.Used, got.Reserved}, []int64{used, reserved}))
	}
	return problem
}

func (w *world) submit() {
	j := &job{of: pick(w, w.accounts...), callback: pick(w, true, false)}
	body, key := `{}`, fmt.Sprint("job ", w.step.Load())
	if j.callback {
		body = fmt.Sprintf(`{"webhook_url":%q}`, w.receiver.url(j.of.callbackPath(), 0))
	}
	for range pick(w, 1, 1, 2) {
		got := servertest.Decode[wire.Job](w.as(j.of.key).Do("POST /v1/jobs", body, "Idempotency-Key", key))
		j.id = cmp.Or(j.id, got.ID)
		w.equal("the job of a repeated submit", got.ID, j.id)
	}
	w.jobs = append(w.jobs, j)
	w.admit(j)
	w.counts["jobs"]++
}

// heads returns the jobs that a claim may take next.
func (w *world) heads() (heads []*job) {
	for _, a := range w.accounts {
		running := where(a.admitted, func(j *job) bool { return j.lease != nil })
		next := slices.IndexFunc(a.admitted, func(j *job) bool { return !j.deleted && j.in(wire.JobQueued) })
		if next >= 0 && (a.maxRunning == 0 || len(running) < a.maxRunning) {
			heads = append(heads, a.admitted[next])
		}
	}
	return where(heads, func(j *job) bool { return !slices.ContainsFunc(heads, func(o *job) bool { return o.turn < j.turn }) })
}

func (w *world) claim() {
	most := pick(w, 1, 1, 3)
	claims := servertest.Decode[wire.List[wire.Claim]](w.admin().Do("POST /v1/queues/default/claim", fmt.Sprintf(`{"max":%d}`, most))).Data
	for _, c := range claims {
		heads := where(w.heads(), func(j *job) bool { return j.id == c.Job.ID })
		w.equal("jobs at the head of the queue that are "+c.Job.ID, len(heads), 1)
		j := heads[0]
		j.lease = &lease{token: c.Lease, job: j, began: w.clock.Now(), expires: w.clock.Now().Add(leaseTime)}
		j.runs++
		w.leases = append(w.leases, j.lease)
		w.announce(j, wire.JobRunning, "")
	}
	w.equal("jobs claimed", len(claims), min(len(claims)+len(w.heads()), most))
}

// underLease uses a lease, which may be a lost one, and returns its job if the write must have been accepted.
func (w *world) underLease(route, body string) *job {
	w.t.Helper()
	l := pickRecent(w, w.leases)
	if l == nil {
		return nil
	}
	answer := w.as(l.token).Do(route, body)
	if l.job.lease != l {
		answer.Want(http.StatusConflict)
		w.counts["writes fenced"]++
		return nil
	}
	// The worker has two seconds more, to report its timeout itself.
	if !w.clock.Now().Before(l.began.Add(jobTimeout + 2*time.Second)) {
		answer.Want(http.StatusConflict)
		w.endRun(l.job, wire.CodeTimeout, false)
		return nil
	}
	w.equal(route+" under a live lease, in hundreds", answer.Status/100, 2)
	return l.job
}

func (w *world) progress() {
	stage, again := pick(w, "read", "write"), pick(w, true, false)
	j := w.underLease("POST /v1/lease/progress", fmt.Sprintf(`{"stage":%q,"new_iteration":%t}`, stage, again))
	if j == nil {
		return
	}
	j.stage, j.lease.expires = stage, w.clock.Now().Add(leaseTime)
	if again {
		w.announce(j, wire.JobRunning, "")
	}
}

func (w *world) succeed() {
	if j := w.underLease("POST /v1/lease/succeed", `{}`); j != nil {
		w.announce(j, wire.JobSucceeded, "")
	}
}

func (w *world) fail() {
	retry := pick(w, true, true, false)
	if j := w.underLease("POST /v1/lease/fail", fmt.Sprintf(`{"retry":%t}`, retry)); j != nil {
		w.endRun(j, wire.CodeWorkerFailed, retry)
	}
}

func (w *world) release() {
	if j := w.underLease("POST /v1/lease/release", `{}`); j != nil {
		j.runs--
		w.endRun(j, "", true)
	}
}

func (w *world) cancel() {
	j := pickRecent(w, w.jobs)
	if j == nil {
		return
	}
	switch answer := w.as(j.of.key).Do("POST /v1/jobs/"+j.id+"/cancel", ""); {
	case j.in(wire.JobCanceled):
		answer.Want(http.StatusOK)
	case j.status.Final():
		answer.Want(http.StatusConflict)
	default:
		answer.Want(http.StatusOK)
		w.announce(j, wire.JobCanceled, wire.CodeCanceled)
	}
}

func (w *world) succeedBesideCancel() {
	j := pickRecent(w, where(w.jobs, func(j *job) bool { return j.lease != nil }))
	if j == nil {
		return
	}
	worker, customer := w.as(j.lease.token), w.as(j.of.key)
	var succeeded, canceled int
	var both sync.WaitGroup
	both.Go(func() { succeeded = worker.Do("POST /v1/lease/succeed", `{}`).Status })
	both.Go(func() { canceled = customer.Do("POST /v1/jobs/"+j.id+"/cancel", "").Status })
	both.Wait()
	w.equal("the answers to a success and a cancel", []int{min(succeeded, canceled), max(succeeded, canceled)}, []int{http.StatusOK, http.StatusConflict})
	if succeeded == http.StatusOK {
		w.announce(j, wire.JobSucceeded, "")
	} else {
		w.announce(j, wire.JobCanceled, wire.CodeCanceled)
	}
}

func (w *world) deleteJob() {
	if j := pickRecent(w, w.jobs); j != nil {
		w.as(j.of.key).Do("DELETE /v1/jobs/"+j.id, "").Want(http.StatusNoContent)
		j.deleted, j.lease = true, nil
		w.jobs = where(w.jobs, func(o *job) bool { return o != j })
	}
}

func (w *world) changeQuota() {
	a := pick(w, w.accounts...)
	a.quota, a.maxRunning = nil, pick(w, 0, 0, 2)
	quota, maxRunning := "null", map[int]string{0: "null", 2: "2"}[a.maxRunning]
	if period := pick(w, "", wire.Day, wire.Day, wire.Month, wire.Total); period != "" {
		a.quota = &wire.Quota{Period: period}
		used, _ := w.usage(a)
		a.quota.Jobs = used + w.random.Int64N(5)
		quota = fmt.Sprintf(`{"jobs":%d,"period":%q}`, a.quota.Jobs, period)
	}
	w.admin().Do("PUT /v1/accounts/"+a.id, `{"quota":`+quota+`,"max_running":`+maxRunning+`}`).Want(http.StatusOK)
}

func (w *world) trespass() {
	if j := pickRecent(w, w.jobs); j != nil {
		other := where(w.accounts, func(a *account) bool { return a != j.of })[0]
		route := pick(w, "GET /v1/jobs/%s", "DELETE /v1/jobs/%s", "POST /v1/jobs/%s/cancel")
		w.as(other.key).Do(fmt.Sprintf(route, j.id), "").Want(http.StatusNotFound)
	}
}
