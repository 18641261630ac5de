package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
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
	// steps are the queues that it has yet to pass, the present one first.
	steps    []*queue
	pipeline bool
	started  bool
	priority int
	ticket   int
	// runAt is set while it is delayed.
	runAt    time.Time
	admitted time.Time
	lease    *lease
	// units are those reported, or negative.
	units int64

	inputs, stepFiles, outputs []*file
	hadFiles                   bool
	stepInput                  string
}

func (j *job) queue() *queue { return j.steps[0] }

// setStage takes the one that a worker reports.
func (j *job) setStage(reported string) {
	j.stage = reported
	if j.pipeline {
		j.stage = strings.TrimSuffix(j.queue().name+"/"+reported, "/")
	}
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
	if status.Final() {
		j.runAt = time.Time{}
		j.stepFiles = nil
	}
	j.started = j.started || status == wire.JobRunning
	if status.Final() && !j.started {
		j.stage = ""
	}
	if status != wire.JobSucceeded && status != wire.JobRunning {
		j.outputs = nil
	}
	if status == wire.JobCanceled || status == wire.JobQuotaExceeded {
		j.inputs = nil
	}
	name := fmt.Sprint(j.id, " ", len(j.events)+1)
	j.events = append(j.events, name)
	j.of.expect(name, &event{kind: "job." + string(status), job: j}, j.callback)
}

// usage returns the jobs of the present period that are used and reserved, and the units used.
func (w *world) usage(a *account) (used, reserved, units int64) {
	layout := map[wire.Period]string{wire.Day: time.DateOnly, wire.Month: "2006-01"}[a.quota.Period]
	for _, j := range a.admitted {
		switch {
		case j.admitted.Format(layout) != w.clock.Now().Format(layout):
		case j.in(wire.JobSucceeded):
			used++
			units += j.units
		case j.reserves():
			reserved++
		}
	}
	return used, reserved, units
}

func (w *world) admit(j *job) {
	if q := j.of.quota; q != nil {
		used, reserved, units := w.usage(j.of)
		left := q.Jobs - used
		if q.Units != nil {
			left = *q.Units - units
		}
		switch {
		case left <= 0:
			w.announce(j, wire.JobQuotaExceeded, wire.CodeQuotaExceeded)
			return
		case left <= reserved:
			j.status = wire.JobQuotaPending
			return
		}
	}
	j.admitted = w.clock.Now()
	j.of.admitted = append(j.of.admitted, j)
	w.takeTicket(j)
	w.delayUntil(j, j.runAt)
	w.announce(j, wire.JobQueued, "")
}

func (w *world) takeTicket(j *job) {
	w.tickets++
	j.ticket = w.tickets
}

func (w *world) delayUntil(j *job, at time.Time) {
	j.runAt = time.Time{}
	if at.After(w.clock.Now()) {
		j.runAt = at
		w.counts["jobs delayed"]++
	}
}

func (w *world) endRun(j *job, code string, retry bool) {
	if !retry || j.runs == maxRuns {
		w.announce(j, wire.JobFailed, code)
		return
	}
	j.status = wire.JobQueued
	j.lease = nil
	j.outputs = nil
	j.setStage("")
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
		if j.in(wire.JobQueued) && !j.runAt.IsZero() && !j.runAt.After(w.clock.Now()) {
			moved = true
			j.runAt = time.Time{}
		}
		if j.in(wire.JobQuotaPending) {
			if w.admit(j); !j.in(wire.JobQuotaPending) {
				moved = true
				w.counts["held jobs settled"]++
			}
		}
	}
	w.updateTurns()
	return moved
}

// compareJobs allows no delay unless background work is due: what was acknowledged shows on every node at once.
func (w *world) compareJobs() {
	w.t.Helper()
	w.updateTurns()
	moved, node := w.catchUp(), w.admin()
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
	shown := map[string]wire.Job{}
	for i, j := range w.jobs {
		got := listed[i]
		shown[got.ID] = got
		var outputs []*file
		if j.in(wire.JobSucceeded) {
			outputs = j.outputs
			problem = cmp.Or(problem, differs("a job's units", *cmp.Or(got.Units, new(int64(-1))), j.units))
		}
		problem = cmp.Or(problem, differs("a job",
			[]any{got.ID, got.Status, got.Sequence, got.Stage, cmp.Or(got.Error, &wire.JobError{}).Code, got.RunAt, namesShown(got.Files), namesShown(got.Outputs)},
			[]any{j.id, j.status, len(j.events), j.stage, j.code, wire.At(j.runAt), namesOf(j.inputs), namesOf(outputs)}))
	}
	for _, q := range w.queues {
		if problem == "" {
			problem = w.placesDiffer(q, shown)
		}
	}
	for _, a := range where(w.accounts, func(a *account) bool { return a.quota != nil }) {
		got := servertest.Decode[wire.Account](node.Do("GET /v1/accounts/"+a.id, "")).Quota
		used, reserved, units := w.usage(a)
		problem = cmp.Or(problem, differs(a.id+"'s used and reserved", []int64{got.Used, got.Reserved, *cmp.Or(got.UsedUnits, &units)}, []int64{used, reserved, units}))
	}
	return cmp.Or(problem, w.blobsDiffer())
}

func (w *world) newJob(a *account, pipeline bool) *job {
	j := &job{of: a, steps: w.queues[:1], pipeline: pipeline, units: -1}
	if pipeline {
		j.steps = []*queue{w.queues[1], w.queues[0]}
	}
	j.setStage("")
	return j
}

// accept sends a request for a job, perhaps twice under one key.
func (w *world) accept(j *job, route, body string, headers ...string) {
	headers = append(headers, "Idempotency-Key", fmt.Sprint("job ", w.step.Load()))
	for range pick(w, 1, 1, 2) {
		got := servertest.Decode[wire.Job](w.as(j.of.key).Do(route, body, headers...))
		j.id = cmp.Or(j.id, got.ID)
		w.equal("the job of a repeated submit", got.ID, j.id)
	}
	j.hadFiles = len(j.inputs) > 0
	w.jobs = append(w.jobs, j)
	w.admit(j)
	w.counts["jobs"]++
}

func (w *world) submit() {
	j := w.newJob(pick(w, w.accounts...), pick(w, true, false, false))
	j.callback = pick(w, true, false)
	j.priority = pick(w, 0, 0, 0, 0, 1, 7, -1, -2)
	var parts []servertest.Part
	source := pickRecent(w, where(w.jobs, func(o *job) bool { return o.of == j.of && o.in(wire.JobSucceeded) && len(o.outputs) > 0 }))
	if source != nil && pick(w, true, false) {
		j.inputs = source.outputs
		parts = append(parts, servertest.Field("from_job", source.id))
		w.counts["jobs from others"]++
	} else {
		j.inputs, parts = w.drawFiles(pick(w, 0, 0, 1, 2))
	}
	parts = append(parts, servertest.Field("priority", fmt.Sprint(j.priority)), servertest.Field("queue", "default"))
	if j.pipeline {
		parts[len(parts)-1].Content = "both"
	}
	if j.callback {
		parts = append(parts, servertest.Field("webhook_url", w.receiver.url(j.of.callbackPath(), 0)))
	}
	if pick(w, true, false, false, false, false) {
		j.runAt = wire.At(w.clock.Now().Add(w.drawSpan())).Time
		parts = append(parts, servertest.Field("run_at", wire.At(j.runAt).String()))
	}
	body, contentType := servertest.Form(parts...)
	w.accept(j, "POST /v1/jobs", body, "Content-Type", contentType)
}

func (w *world) rerun() {
	earlier := pickRecent(w, w.jobs)
	if earlier == nil {
		return
	}
	route := "POST /v1/jobs/" + earlier.id + "/rerun"
	if !earlier.status.Final() || earlier.hadFiles && len(earlier.inputs) == 0 {
		w.as(earlier.of.key).Do(route, "").Want(http.StatusConflict)
		return
	}
	j := w.newJob(earlier.of, earlier.pipeline)
	j.callback = earlier.callback
	j.priority = earlier.priority
	j.inputs = earlier.inputs
	w.accept(j, route, "")
	w.counts["reruns"]++
}

// underLease uses a lease, which may be a lost one, and returns its job if the write must have been accepted.
func (w *world) underLease(route, body string, headers ...string) *job {
	w.t.Helper()
	l := pickRecent(w, w.leases)
	if l == nil {
		return nil
	}
	answer := w.as(l.token).Do(route, body, headers...)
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
	j.setStage(stage)
	j.lease.expires = w.clock.Now().Add(leaseTime)
	if again {
		w.announce(j, wire.JobRunning, "")
	}
}

func (w *world) succeed() {
	if pick(w, true, false) {
		w.putOutputs()
	}
	units := pick[int64](w, -1, 0, 3)
	body := `{"result":` + result + `}`
	if units >= 0 {
		body = fmt.Sprintf(`{"result":%s,"units":%d}`, result, units)
	}
	if j := w.underLease("POST /v1/lease/succeed", body); j != nil {
		w.endStep(j, units)
	}
}

// result is that of every run that succeeds.
const result = `{"pages":2}`

func (w *world) endStep(j *job, units int64) {
	if units >= 0 {
		j.units = max(j.units, 0) + units
	}
	if len(j.steps) == 1 {
		if j.units < 0 {
			j.units = 1
		}
		w.announce(j, wire.JobSucceeded, "")
		return
	}
	if len(j.outputs) > 0 {
		j.stepFiles = j.outputs
	}
	j.steps = j.steps[1:]
	j.stepInput = result
	j.runs = 0
	w.takeTicket(j)
	w.endRun(j, "", true)
	w.counts["steps passed"]++
}

func (w *world) fail() {
	retry := pick(w, true, true, false)
	after := pick(w, "null", "null", "0", "90")
	j := w.underLease("POST /v1/lease/fail", fmt.Sprintf(`{"retry":%t,"retry_after":%s}`, retry, after))
	if j == nil {
		return
	}
	w.endRun(j, wire.CodeWorkerFailed, retry)
	if j.in(wire.JobQueued) {
		delay := map[string]time.Duration{"null": backoff << (j.runs - 1), "90": 90 * time.Second}[after]
		w.delayUntil(j, w.clock.Now().Add(delay))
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

func (w *world) cancelAll() {
	a := pick(w, w.accounts...)
	status := pick(w, wire.JobQueued, wire.JobRunning)
	dryRun := pick(w, true, false)
	selected := where(w.jobs, func(j *job) bool { return j.of == a && j.pipeline && j.in(status) })
	body := fmt.Sprintf(`{"queue":"both","status":%q,"dry_run":%t}`, status, dryRun)
	w.equal("jobs canceled", servertest.Decode[wire.Canceled](w.as(a.key).Do("POST /v1/jobs/cancel", body)).Count, len(selected))
	for _, j := range selected {
		if !dryRun {
			w.announce(j, wire.JobCanceled, wire.CodeCanceled)
		}
	}
}

func (w *world) succeedBesideCancel() {
	j := pickRecent(w, where(w.jobs, func(j *job) bool { return j.lease != nil && len(j.steps) == 1 }))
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
		w.endStep(j, -1)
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
		used, _, units := w.usage(a)
		a.quota.Jobs = used + w.random.Int64N(5)
		quota = fmt.Sprintf(`{"jobs":%d,"period":%q}`, a.quota.Jobs, period)
		if pick(w, true, false, false) {
			a.quota.Units = new(units + w.random.Int64N(8))
			quota = fmt.Sprintf(`{"units":%d,"period":%q}`, *a.quota.Units, period)
		}
	}
	w.admin().Do("PUT /v1/accounts/"+a.id, `{"quota":`+quota+`,"max_running":`+maxRunning+`}`).Want(http.StatusOK)
}

func (w *world) trespass() {
	if j := pickRecent(w, w.jobs); j != nil {
		other := where(w.accounts, func(a *account) bool { return a != j.of })[0]
		route := pick(w, "GET /v1/jobs/%s", "DELETE /v1/jobs/%s", "POST /v1/jobs/%s/cancel", "POST /v1/jobs/%s/rerun", "GET /v1/jobs/%s/outputs/0")
		w.as(other.key).Do(fmt.Sprintf(route, j.id), "").Want(http.StatusNotFound)
		w.as(other.key).Do("POST /v1/jobs", `{"queue":"default","from_job":"`+j.id+`"}`).WantProblem(http.StatusUnprocessableEntity, "from_job", "no job")
	}
}
