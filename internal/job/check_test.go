package job_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func closedSchema(t *testing.T, properties string) *options.Schema {
	schema, err := options.Compile([]byte(`{"type":"object","additionalProperties":false,"properties":` + properties + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func queueNames(c servertest.Caller) (names string) {
	for _, q := range list[wire.Queue](c, "/v1/queues") {
		names += q.Name + " "
	}
	return names
}

func TestABadSubmitIsRefusedAtTheDoorAndLeavesNothing(t *testing.T) {
	schema := closedSchema(t, `{"dpi":{"type":"integer","maximum":600,"default":150},"title":{"type":"string"}}`)
	s, acme := start(t, `{"quota":{"jobs":1,"period":"total"},"max_file_size":50000}`, withQueues(map[string]config.Queue{
		"merge": {Description: "Joins PDFs.", Schema: schema, Accepts: []string{"application/pdf"}, MinFiles: 2, MaxFiles: new(3)},
	}))
	queue := servertest.Field("queue", "merge")
	good := file("a.pdf", servertest.Large(pdf))
	for _, c := range []struct {
		parts  []servertest.Part
		status int
		words  []string
	}{
		{[]servertest.Part{good}, 422, []string{"file:", "at least 2 files"}},
		{[]servertest.Part{good, good, good, good}, 422, []string{"file:", "at most 3 files"}},
		{[]servertest.Part{good, file("b.pdf", png)}, 422, []string{"file:", `"b.pdf" is image/png`, "application/pdf"}},
		{[]servertest.Part{good, file("b.pdf", pdf+strings.Repeat("a", 50000))}, 413, []string{"file:", "max_file_size"}},
		{[]servertest.Part{good, good, servertest.Field("input", `{"dpi":601}`)}, 422, []string{"input.dpi"}},
		{[]servertest.Part{good, good, servertest.Field("input", `{"dip":1}`)}, 422, []string{"input.dip"}},
		{[]servertest.Part{good, good, servertest.Field("metadata", `[1]`)}, 422, []string{"metadata", "object"}},
		{[]servertest.Part{good, good, servertest.Field("metadata", `{"a":"`+strings.Repeat("a", 4096)+`"}`)}, 422, []string{"metadata", "4 KiB"}},
		{[]servertest.Part{good, good, servertest.Field("from_job", "x")}, 422, []string{"from_job", "not both"}},
		{[]servertest.Part{good, good, servertest.Field("file_name", "x")}, 422, []string{"file_name", "one file"}},
	} {
		acme.Upload("POST /v1/jobs", append(c.parts, queue)...).WantProblem(c.status, c.words...)
	}
	s.Upload("POST /v1/jobs?account=acme", queue, good, file("b.pdf", pdf+strings.Repeat("a", 50000))).WantProblem(413, "max_file_size")
	equal(t, "jobs, files on disk and bytes", fmt.Sprint(len(list[wire.Job](acme, "/v1/jobs")), len(s.Blobs()), storedBytes(acme)), "0 0 0")

	j := upload(acme, queue, good, file("no extension", pdf), servertest.Field("input", `{"title":"\u0041"}`))
	equal(t, "the job", fmt.Sprint(j.Status, " ", string(j.Input)), `queued {"title":"\u0041","dpi":150}`)
	q := servertest.Decode[wire.Queue](acme.Do("GET /v1/queues/merge", ""))
	equal(t, "the queue", fmt.Sprint(q.Description, q.Accepts, q.MinFiles, q.MaxFiles, string(q.Schema)), "Joins PDFs.[application/pdf] 2 3"+string(schema.Source()))
}

func TestAFetchedFileOfAWrongTypeFailsItsJob(t *testing.T) {
	o := newOrigin(t)
	_, acme := start(t, `{}`, withQueues(map[string]config.Queue{"default": {Accepts: []string{"image/*"}}}))
	j := acme.AwaitJob(acme.Submit(`{"file_url":"`+o.URL+`/file/a.png"}`).ID, wire.JobFailed)
	equal(t, "whether the error says what is accepted", strings.Contains(j.Error.Message, "accepts image/*"), true)
}

func TestAQueueTakesSeveralFilesOnlyIfItsWorkerReadsThem(t *testing.T) {
	s, acme := start(t, `{}`)
	two := []servertest.Part{file("a", "1"), file("b", "2")}
	acme.Upload("POST /v1/jobs", two...).WantProblem(422, "at most one file")
	claim(s.Caller, "default", `{"several_files":true}`)
	equal(t, "the files", len(upload(acme, two...).Files), 2)
}

func TestAnAccountUsesAndSeesOnlyItsQueues(t *testing.T) {
	s, acme := start(t, `{"queues":["basic"]}`, withQueues(map[string]config.Queue{"default": {}, "basic": {}, "premium": {}}))
	acme.Submit(`{"queue":"basic"}`)
	for _, body := range []string{`{"queue":"premium"}`, `{"queue":"unknown"}`, `{}`} {
		acme.Do("POST /v1/jobs", body).WantProblem(403, "its queues are: basic")
	}
	equal(t, "its queues", queueNames(acme), "basic ")
	acme.Do("GET /v1/queues/premium", "").WantProblem(404)
	s.Do("PUT /v1/accounts/acme", `{"queues":[]}`).Want(200)
	s.Restart()
	acme.Do("POST /v1/jobs", `{"queue":"basic"}`).WantProblem(403, "none")
	s.Do("PUT /v1/accounts/acme", `{"queues":["a b"]}`).WantProblem(422, "queues")
	s.Do("PUT /v1/accounts/acme", `{"queues":null}`).Want(200)
	equal(t, "its queues with no list", queueNames(acme), "basic default premium ")
}

func TestASubmitMustNameAQueueWhereOnlyNamedOnesHaveWorkers(t *testing.T) {
	s, acme := start(t, `{}`)
	claim(s.Caller, "ocr", "")
	claim(s.Caller, "text", "")
	acme.Do("POST /v1/jobs", `{}`).WantProblem(422, "queue", "one of: ocr, text")
	equal(t, "the customer's queues", queueNames(acme), "ocr text ")
	claim(s.Caller, "default", "")
	acme.Submit(`{}`)
}

func TestAQuotaOfUnitsAdmitsJobsWhileAnyAreLeft(t *testing.T) {
	s, acme := start(t, `{"quota":{"units":10,"period":"month"}}`)
	acme.Submit(`{"metadata":{"order":"A-17"}}`)
	j := s.Work("", `{"units":8}`)
	equal(t, "the job", fmt.Sprint(*j.Units, string(j.Metadata)), `8{"order":"A-17"}`)
	var jobs []wire.Job
	for range 3 {
		jobs = append(jobs, acme.Submit(`{}`))
	}
	equal(t, "the statuses with two units left", fmt.Sprintln(jobs[0].Status, jobs[1].Status, jobs[2].Status), "queued queued quota_pending\n")
	s.Work("", `{"units":5}`)
	refused := acme.AwaitJob(jobs[2].ID, wire.JobQuotaExceeded)
	equal(t, "whether the error names the limit", strings.Contains(refused.Error.Message, "10 units a month"), true)
	quota := servertest.Decode[wire.Account](acme.Do("GET /v1/accounts/me", "")).Quota
	equal(t, "the quota", fmt.Sprint(*quota.Units, *quota.UsedUnits, quota.Used), "10 13 2")
	s.Do("PUT /v1/accounts/acme", `{"quota":{"jobs":3,"units":100,"period":"day"}}`).Want(200)
	s.Work("", "")
	equal(t, "whether the jobs limit it too", strings.Contains(acme.Submit(`{}`).Error.Message, "3 jobs a day"), true)
}
