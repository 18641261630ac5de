package job_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func TestAFileReachesTheWorkerAndItsOutputTheCustomer(t *testing.T) {
	for size, blobs := range map[int]int{0: 0, 10: 0, 16 << 10: 0, 16<<10 + 1: 2, 1 << 20: 2} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			s, acme := start(t, `{}`)
			in, out := strings.Repeat("i", size), strings.Repeat("o", size)
			j := upload(acme, servertest.File("file", "a.pdf", in), servertest.Field("input", `{"z":9007199254740993,"a":1.10}`))
			s.Restart()
			claimed, lease := s.Claim()
			equal(t, "the input", string(claimed.Input), `{"z":9007199254740993,"a":1.10}`)
			equal(t, "the file is intact", string(lease.Do("GET /v1/lease/input", "").Want(200).Body) == in, true)
			lease.Do("PUT /v1/lease/output", servertest.Large("a draft")).Want(204)
			lease.Do("PUT /v1/lease/output?name=.txt", out).Want(204)
			lease.Do("PUT /v1/lease/output?name=a%0Ab", servertest.Large("refused")).WantProblem(422, "name")
			acme.Do("GET /v1/jobs/"+j.ID+"/output", "").WantProblem(404, "running")
			lease.Do("POST /v1/lease/succeed", `{"result":{"pages":2},"logs":"private"}`).Want(200)

			j = acme.Job(j.ID)
			got := acme.Do("GET "+j.OutputURL, "").Want(200)
			equal(t, "the output is intact", string(got.Body) == out, true)
			equal(t, "its name", got.Header.Get("Content-Disposition"), "attachment; filename=a.txt")
			equal(t, "the result", string(j.Result), `{"pages":2}`)
			equal(t, "the customer's logs", j.Logs, "")
			equal(t, "the operator's logs", s.Job(j.ID).Logs, "private")
			equal(t, "files on disk", len(s.Blobs()), blobs)
			wantEvents(t, acme, j.ID, "job.queued", "job.running", "job.succeeded")
		})
	}
}

func TestADownloadCanBeResumed(t *testing.T) {
	s, acme := start(t, `{}`)
	for _, output := range []string{"abcdefgh", servertest.Large("abcdefgh")} {
		acme.Submit(`{}`)
		route := "GET " + s.Work(output, "").OutputURL
		part := acme.Do(route, "", "Range", "bytes=2-4").Want(206)
		equal(t, "the range", string(part.Body), "cde")
		acme.Do(route, "", "If-None-Match", part.Header.Get("ETag")).Want(304)
		acme.Do(route, "", "Range", "bytes=999999-").WantProblem(416, "Range")
	}
}

func TestAFileNameIsItsLastPartIntact(t *testing.T) {
	_, acme := start(t, `{}`)
	for given, want := range map[string]string{
		"отчёт å.pdf": "отчёт å.pdf", "-rf": "-rf", `C:\Users\x\a.pdf`: "a.pdf", "../../a.pdf": "a.pdf", "..": "file",
		strings.Repeat("я", 300) + ".pdf": strings.Repeat("я", 50) + ".pdf",
	} {
		equal(t, "the name of "+given, upload(acme, servertest.File("file", given, "x")).FileName, want)
	}
}

func TestJSONAloneIsAJob(t *testing.T) {
	s, acme := start(t, `{}`)
	const input = `{"s":"a&b<é\u0000","n":1.10}`
	for _, mark := range []string{"", "\ufeff"} {
		acme.Do("POST /v1/jobs", mark+`{"input":`+input+`}`, "Content-Type", "application/x-www-form-urlencoded").Want(202)
		j, lease := s.Claim()
		equal(t, "the input", string(j.Input), input)
		lease.Do("GET /v1/lease/input", "").WantProblem(404, "no file")
	}
}

func TestACanceledJobStaysCanceled(t *testing.T) {
	s, acme := start(t, `{}`)
	running, queued := acme.Submit(`{}`), acme.Submit(`{}`)
	_, lease := s.Claim()
	lease.Do("PUT /v1/lease/output", servertest.Large("")).Want(204)
	for _, id := range []string{running.ID, queued.ID, queued.ID} {
		j := servertest.Decode[wire.Job](acme.Do("POST /v1/jobs/"+id+"/cancel", ""))
		equal(t, "the status and code", string(j.Status)+" "+j.Error.Code, "canceled canceled")
	}
	wantLost(lease)
	equal(t, "claims", len(claim(s.Caller, "default", "")), 0)
	equal(t, "files on disk", len(s.Blobs()), 0)
	wantEvents(t, acme, queued.ID, "job.queued", "job.canceled")

	acme.Submit(`{}`)
	acme.Do("POST /v1/jobs/"+s.Work("", "").ID+"/cancel", "").WantProblem(409, "succeeded")
}

func TestDeletingAJobLeavesNothingOfIt(t *testing.T) {
	s, acme := start(t, `{}`)
	receiver := servertest.NewReceiver(t)
	receiver.Status(500)
	j := upload(acme, servertest.File("file", "a", servertest.Large("")), servertest.Field("webhook_url", receiver.URL))
	_, lease := s.Claim()
	lease.Do("PUT /v1/lease/output", servertest.Large("")).Want(204)
	receiver.Wait(2)
	acme.Do("DELETE /v1/jobs/"+j.ID, "").Want(204)
	acme.Do("DELETE /v1/jobs/"+j.ID, "").WantProblem(404)
	wantLost(lease)
	for _, path := range []string{"/v1/jobs", "/v1/events", "/v1/deliveries"} {
		equal(t, "rows of "+path, len(list[json.RawMessage](acme, path)), 0)
	}
	equal(t, "files on disk", len(s.Blobs()), 0)
	q := list[wire.Queue](s.Caller, "/v1/queues")[0]
	equal(t, "the queue", fmt.Sprint(q.Name, " ", q.Queued, q.Running, q.AverageRunSeconds), "default 0 0 0")
}

func TestTheStreamShowsEachChangeAndEndsWithTheJob(t *testing.T) {
	s, acme := start(t, `{}`)
	j := acme.Submit("{\"input\":{\n\"a\":1}}")
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL()+"/v1/jobs/"+j.ID+"/stream", nil)
	req.Header.Set("X-Api-Key", acme.Key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	equal(t, "the type", resp.Header.Get("Content-Type"), "text/event-stream")
	lines := bufio.NewScanner(resp.Body)
	next := func() string {
		for lines.Scan() {
			var shown wire.Job
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok && json.Unmarshal([]byte(data), &shown) == nil {
				return string(shown.Status) + " " + shown.Stage
			}
		}
		return "the end"
	}
	equal(t, "at first", next(), "queued ")
	_, lease := s.Claim()
	equal(t, "after the claim", next(), "running ")
	lease.Do("POST /v1/lease/progress", `{"stage":"ocr"}`).Want(200)
	equal(t, "after progress", next(), "running ocr")
	lease.Do("POST /v1/lease/succeed", "").Want(200)
	equal(t, "after success", next(), "succeeded ocr")
	equal(t, "then", next(), "the end")
}

func TestPreferWaitHoldsARequestUntilTheJobEnds(t *testing.T) {
	s, acme := start(t, `{}`)
	var worker sync.WaitGroup
	worker.Go(func() { s.Work("done", "") })
	j := servertest.Decode[wire.Job](acme.Do("POST /v1/jobs", `{}`, "Prefer", "respond-async, wait=20"))
	worker.Wait()
	equal(t, "the status", j.Status, wire.JobSucceeded)

	began := time.Now()
	j = servertest.Decode[wire.Job](acme.Do("GET /v1/jobs/"+acme.Submit(`{}`).ID, "", "Prefer", "wait=0.2"))
	equal(t, "the status when the wait is over", j.Status, wire.JobQueued)
	equal(t, "it waited", time.Since(began) >= 200*time.Millisecond, true)
}

func TestOneIdempotencyKeyMakesOneJob(t *testing.T) {
	s, acme := start(t, `{}`)
	send := func(c servertest.Caller, content string) servertest.Answer {
		body, contentType := servertest.Form(servertest.File("file", "a.pdf", servertest.Large(content)))
		return c.Do("POST /v1/jobs", body, "Content-Type", contentType, "Idempotency-Key", "k")
	}
	var senders sync.WaitGroup
	answers := make([]servertest.Answer, 20)
	for i := range answers {
		senders.Go(func() { answers[i] = send(acme, "a") })
	}
	senders.Wait()
	s.Restart()
	for _, a := range append(answers, send(acme, "a")) {
		equal(t, "the answer", string(a.Want(202).Body), string(answers[0].Body))
	}
	send(acme, "b").WantProblem(422, "Idempotency-Key", "other content")
	equal(t, "jobs", len(list[wire.Job](acme, "/v1/jobs")), 1)
	equal(t, "files on disk", len(s.Blobs()), 1)

	send(s.Account("other", `{}`), "b").Want(202)
	s.Clock.Advance(24 * time.Hour)
	send(acme, "b").Want(202)
}

func TestWebhookEventsChooseWhatTheCallbackGets(t *testing.T) {
	s, acme := start(t, `{}`)
	receiver := servertest.NewReceiver(t)
	acme.Submit(`{"webhook_url":" ` + receiver.URL + `\n","webhook_events":["job.failed","job.succeeded"]}`)
	upload(acme, servertest.Field("webhook_url", receiver.URL), servertest.Field("webhook_events", "job.failed, job.succeeded"))
	s.Work("", "")
	s.Work("", "")
	equal(t, "deliveries", len(list[wire.Delivery](acme, "/v1/deliveries")), 2)
	for _, w := range receiver.Wait(2) {
		equal(t, "it is job.succeeded", strings.Contains(string(w.Body), `"type":"job.succeeded"`), true)
	}
}

func TestJobsAreListedNewestFirstAndOnceEach(t *testing.T) {
	s, acme := start(t, `{}`)
	var want, got string
	for range 7 {
		want = acme.Submit(`{}`).ID + want
		s.Clock.Advance(time.Second)
	}
	for after, more := "", true; more; more = after != "" {
		page := servertest.Decode[wire.List[wire.Job]](acme.Do("GET /v1/jobs?limit=2&after="+after, ""))
		for _, j := range page.Data {
			got += j.ID
		}
		after = page.Next
	}
	equal(t, "the ids", got, want)
	s.Work("", "")
	fifth := list[wire.Job](acme, "/v1/jobs")[2].CreatedAt.String()
	for query, n := range map[string]int{"status=queued": 6, "status=succeeded&queue=default": 1, "queue=other": 0, "since=" + fifth: 3, "until=" + fifth: 4} {
		equal(t, "jobs with "+query, len(list[wire.Job](acme, "/v1/jobs?"+query)), n)
	}
}
