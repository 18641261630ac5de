package dashboard_test

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// startWithQueues returns a server, its account acme, and acme's portal.
func startWithQueues(t *testing.T, account string) (*servertest.Server, servertest.Caller, *visitor) {
	t.Helper()
	s := servertest.Start(t, servertest.FakeClock, withQueues(t))
	acme := s.Account("acme", account)
	return s, acme, signIn(t, s, acme.Key)
}

func countJobs(c servertest.Caller, query string) int {
	return len(servertest.Decode[wire.List[wire.Job]](c.Do("GET /v1/jobs?"+query, "")).Data)
}

func TestAJobsPageHasItsFilesAndADownloadForEachOfAThousandOutputs(t *testing.T) {
	t.Parallel()
	s, acme, v := startWithQueues(t, `{}`)
	acme.Upload("POST /v1/jobs", servertest.File("file", "book.pdf", "%PDF-1.7"),
		servertest.Field("metadata", `{"order":"A-17"}`), servertest.Field("priority", "-3")).Want(202)
	job, lease := s.Claim()
	var outputs []servertest.Part
	for i := range 1000 {
		outputs = append(outputs, servertest.File("file", fmt.Sprintf("page-%d.txt", i), fmt.Sprint("text ", i)))
	}
	lease.Upload("PUT /v1/lease/outputs", outputs...).Want(204)
	lease.Do("POST /v1/lease/succeed", `{"units":1000}`).Want(200)

	first := v.get("/jobs/" + job.ID)
	first.want(200, "book.pdf application/pdf 8 B", `"order": "A-17"`, "Priority-3", "Units1,000", "page-19.txt").without("page-20.txt")
	all := v.get(first.find(`href="/dashboard([^"]*)">Show all 1,000`))
	last := v.get(all.find(`href="/dashboard([^"]*)"[^>]*>page-999.txt`)).want(200)
	if last.HTML != "text 999" || !strings.HasPrefix(last.Header.Get("Content-Disposition"), "attachment") {
		t.Errorf("the last output is %q, with %v", last.HTML, last.Header)
	}
	body := v.get(first.find(`href="/dashboard([^"]*)">Download all as a zip`)).HTML
	archive := must(zip.NewReader(strings.NewReader(body), int64(len(body))))(t)
	if len(archive.File) != 1000 {
		t.Errorf("the zip has %d files", len(archive.File))
	}
	for _, index := range []string{"1000", "-1", "x"} {
		v.get("/jobs/" + job.ID + "/outputs/" + index).want(404)
	}
}

func TestAQueuedJobSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	s, acme, v := startWithQueues(t, `{}`)
	later := acme.Submit(`{"run_at":"2027-03-11T08:00:00Z"}`)
	v.get("/jobs/"+later.ID).want(200, "It waits for its start time", "Not beforeMar 11, 08:00:00")
	step := acme.Submit(`{"queue":"scan"}`)
	v.get("/jobs/"+step.ID).want(200, "It waits for a worker", "Stageocr").without("should start")
	v.get("/jobs").want(200, "Not before Mar 11", "no worker")

	first := acme.Submit(`{}`)
	second := acme.Submit(`{}`)
	_, lease := s.Claim()
	v.get("/jobs/"+second.ID).want(200, "It waits for its turn")
	s.Do("PUT /v1/accounts/acme", `{"max_running":1}`).Want(200)
	v.get("/jobs/"+second.ID).want(200, "It waits for another of the account's jobs to end")
	v.get("/jobs").want(200, "at the account's limit")
	lease.Do("POST /v1/lease/fail", `{"retry":true,"retry_after":60}`).Want(200)
	v.get("/jobs/"+first.ID).want(200, "It waits to be tried again", "12:01:00")
	v.get("/jobs").want(200, "Next try Mar 10, 12:01:00")
}

func TestRunAgainMakesOneJobOfADoubleClick(t *testing.T) {
	t.Parallel()
	s, acme, v := startWithQueues(t, `{}`)
	job := acme.Submit(`{"input":{"n":1}}`)
	route := "POST /jobs/" + job.ID + "/rerun"
	v.get("/jobs/" + job.ID).without("Run again")
	v.do(route, "").want(409, "only one that has finished")
	s.Work("out", "")

	form := "once=" + v.get("/jobs/"+job.ID).find(`name="once" value="(\w+)"`)
	first := v.do(route, form).want(200, "This is a new job", `"n": 1`)
	second := v.do(route, form).want(200)
	if first.URL.Path != second.URL.Path || countJobs(acme, "") != 2 {
		t.Errorf("the clicks led to %s and %s, and there are %d jobs", first.URL, second.URL, countJobs(acme, ""))
	}
}

func TestRunAgainAndBulkCancelWorkInABrowser(t *testing.T) {
	t.Parallel()
	s, acme, _ := startWithQueues(t, `{}`)
	acme.Upload("POST /v1/jobs", servertest.File("file", "report.pdf", "%PDF-")).Want(202)
	b := portal(t, s)
	b.click("Jobs")
	b.click("report.pdf")
	b.see("in line")
	s.Work("out", "")
	b.click("Run again")
	b.see("This is a new job")
	b.click("Jobs")
	b.click("Bulk cancel")
	b.click("Cancel 1 job")
	b.see("The jobs were canceled", "Canceled", "Succeeded")
}

func TestABulkCancelEndsOnlyWhatItCounted(t *testing.T) {
	t.Parallel()
	s, acme, _ := startWithQueues(t, `{}`)
	s.Account("other", `{}`).Submit(`{"queue":"ocr"}`)
	acme.Submit(`{}`)
	acme.Submit(`{"queue":"ocr"}`)
	acme.Submit(`{"queue":"ocr"}`)
	v := signIn(t, s, s.Key)
	v.get("/jobs?status=failed").without("Bulk cancel")
	link := v.get("/jobs?account=acme&queue=ocr").find(`href="/dashboard([^"]*)">Bulk cancel`)
	counted := v.get(link).want(200, "2 jobs will be canceled")
	v.do("POST /cancel-jobs", "").want(422, "count the jobs first")
	if n := countJobs(s.Caller, "status=canceled"); n != 0 {
		t.Fatalf("%d jobs were canceled before the confirmation", n)
	}

	s.Clock.Advance(time.Second)
	late := acme.Submit(`{"queue":"ocr"}`)
	form := url.Values{}
	for _, name := range []string{"account", "status", "queue", "until"} {
		form.Set(name, counted.find(`name="`+name+`" value="([^"]*)"`))
	}
	v.do("POST /cancel-jobs", form.Encode()).want(200, "The jobs were canceled")
	if countJobs(s.Caller, "status=canceled") != 2 || countJobs(acme, "status=canceled&queue=ocr") != 2 || acme.Job(late.ID).Status != wire.JobQueued {
		t.Errorf("the jobs are now %s", s.Do("GET /v1/jobs", "").Body)
	}
}

func TestASlowDownloadKeepsNoPageWaiting(t *testing.T) {
	t.Parallel()
	s, acme, v := startWithQueues(t, `{}`)
	acme.Submit(`{}`)
	job := s.Work(strings.Repeat("more than a socket buffers. ", 1<<20), "")
	v.client.Timeout = servertest.Patience / 2
	for _, path := range []string{"/output", "/outputs/0"} {
		unread := &http.Client{Jar: v.client.Jar, Transport: v.client.Transport}
		download, err := unread.Get(s.URL() + "/dashboard/jobs/" + job.ID + path)
		if err != nil {
			t.Fatal(err)
		}
		v.get("/jobs").want(200)
		download.Body.Close()
	}
}
