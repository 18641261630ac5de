package job_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func newToken(c servertest.Caller, body string) servertest.Caller {
	return c.As(servertest.Decode[wire.JobToken](c.Do("POST /v1/job-tokens", body).Want(201)).Token)
}

func TestATokenSubmitsItsJobsAndReachesThoseAlone(t *testing.T) {
	s, acme := start(t, `{}`, withQueues(map[string]config.Queue{"default": {}, "ocr": {}}))
	receiver := servertest.NewReceiver(t)
	page := newToken(acme, `{"queue":"ocr","jobs":2,"input":{"lang":"de"},"metadata":{"user":7},"webhook_url":"`+receiver.URL+`","webhook_events":["job.succeeded"]}`)
	equal(t, "its queues", queueNames(page), "ocr ")
	j := upload(page, file("a.pdf", pdf))
	equal(t, "the job", fmt.Sprintf("%s %s %s %s", j.Account, j.Queue, j.Input, j.Metadata), `acme ocr {"lang":"de"} {"user":7}`)
	_, j = workWith(s, "ocr", "", file("a.txt", "text"))
	equal(t, "whether the callback hears of it", strings.Contains(string(receiver.Wait(1)[0].Body), j.ID), true)
	equal(t, "its output", string(page.Do("GET "+j.OutputURL, "").Want(200).Body), "text")
	stream := s.As("").Do("GET /v1/jobs/"+j.ID+"/stream?token="+page.Key, "").Want(200)
	equal(t, "whether the stream has it", strings.Contains(string(stream.Body), `"status":"succeeded"`), true)
	s.As("").Do("GET /v1/jobs/"+j.ID+"?token="+acme.Key, "").WantProblem(401, "no key")

	second := page.Submit(`{"queue":"ocr"}`)
	page.Do("POST /v1/jobs/"+second.ID+"/cancel", "").Want(200)
	page.Do("POST /v1/jobs", `{}`).WantProblem(403, "all the jobs")
	page.Upload("POST /v1/jobs", file("a", servertest.Large(""))).WantProblem(403, "all the jobs")
	equal(t, "files on disk", len(s.Blobs()), 0)

	for _, others := range []wire.Job{acme.Submit(`{}`), newToken(acme, `{}`).Submit(`{}`)} {
		page.Do("GET /v1/jobs/"+others.ID, "").WantProblem(404)
		page.Do("POST /v1/jobs/"+others.ID+"/cancel", "").WantProblem(404)
	}
}

func TestATokenChoosesNoURLAndNothingThatIsFixed(t *testing.T) {
	s, acme := start(t, `{}`, withQueues(map[string]config.Queue{"default": {}, "ocr": {}}))
	receiver := servertest.NewReceiver(t)
	page := newToken(acme, `{"input":{},"max_file_size":30000}`)
	url := `"` + receiver.URL + `"`
	for field, value := range map[string]string{
		"file_url": url, "file_urls": "[" + url + "]", "webhook_url": url, "webhook_secret": `"secret-of-mine"`, "webhook_events": `["job.failed"]`,
		"queue": `"ocr"`, "account": `"other"`, "from_job": `"x"`, "priority": "5", "run_at": `"2027-04-01"`, "input": `{"a":1}`, "metadata": "{}",
	} {
		page.Do("POST /v1/jobs", `{"`+field+`":`+value+`}`).WantProblem(403, field+":")
	}
	page.Upload("POST /v1/jobs?webhook_url="+receiver.URL, file("a", "1")).WantProblem(403, "webhook_url")
	page.Upload("POST /v1/jobs", file("a", servertest.Large(""))).WantProblem(413, "token", "max_file_size")
	newToken(acme, `{"max_file_size":2}`).Upload("POST /v1/jobs", file("a", "123")).WantProblem(413, "token")
	equal(t, "requests to the receiver and files on disk", fmt.Sprint(len(receiver.All()), len(s.Blobs())), "0 0")
	equal(t, "a job after all those refusals", page.Submit(`{}`).Status, wire.JobQueued)
	equal(t, "an input that is not fixed", string(newToken(acme, `{}`).Submit(`{"input":[1]}`).Input), "[1]")
}

func TestAMistakeInATokenIsItsMakersToHear(t *testing.T) {
	_, acme := start(t, `{"queues":["default"]}`, withQueues(map[string]config.Queue{"default": {Schema: closedSchema(t, `{}`)}, "ocr": {}}))
	for body, field := range map[string]string{
		`{"jobs":0}`: "jobs", `{"expires_in":700000}`: "expires_in", `{"max_file_size":-1}`: "max_file_size",
		`{"input":{"x":1}}`: "input.x", `{"metadata":1}`: "metadata", `{"webhook_url":"ftp://x"}`: "webhook_url",
	} {
		acme.Do("POST /v1/job-tokens", body).WantProblem(422, field+":")
	}
	acme.Do("POST /v1/job-tokens", `{"queue":"ocr"}`).WantProblem(403, "queue")
}

func TestATokensIdempotencyKeysAreItsOwn(t *testing.T) {
	_, acme := start(t, `{}`)
	body, contentType := servertest.Form(file("a", servertest.Large("")))
	submit := func(c servertest.Caller) string {
		return servertest.Decode[wire.Job](c.Do("POST /v1/jobs", body, "Content-Type", contentType, "Idempotency-Key", "k")).ID
	}
	page := newToken(acme, `{}`)
	ids := map[string]bool{submit(acme): true, submit(newToken(acme, `{}`)): true}
	first := submit(page)
	ids[first] = true
	equal(t, "the jobs", len(ids), 3)
	equal(t, "the repeat by a token that is used up", submit(page), first)
}

func TestATokensCountHoldsUnderARaceOnAllNodes(t *testing.T) {
	s, acme := start(t, `{}`)
	nodes := []*servertest.Server{s}
	if s.Config.Database != "" {
		nodes = append(nodes, s.Join(), s.Join())
	}
	token := newToken(acme, `{"jobs":7}`).Key
	var accepted atomic.Int64
	var done sync.WaitGroup
	for i := range 30 {
		done.Go(func() {
			answer := nodes[i%len(nodes)].As(token).Do("POST /v1/jobs", `{}`)
			if answer.Status == 202 {
				accepted.Add(1)
			} else {
				answer.WantProblem(403)
			}
		})
	}
	done.Wait()
	equal(t, "the jobs accepted and stored", fmt.Sprint(accepted.Load(), len(list[wire.Job](acme, "/v1/jobs"))), "7 7")
}

func TestAnExpiredTokenGivesItsRoomBack(t *testing.T) {
	s, acme := start(t, `{"max_stored_bytes":2000}`)
	page := newToken(acme, `{"expires_in":60,"input":"`+strings.Repeat("a", 1000)+`"}`)
	acme.Do("POST /v1/job-tokens", `{}`).WantProblem(413, "max_stored_bytes")
	s.AdvanceUntil("the token to be removed", time.Minute, func() bool { return storedBytes(acme) == 0 })
	page.Do("POST /v1/jobs", `{}`).WantProblem(401, "expired")
}

func TestOneTokensFloodLeavesItsAccountAndOtherTokensAlone(t *testing.T) {
	_, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.Limits.MaxAccountRate = 16 })
	flooding := newToken(acme, `{}`)
	servertest.Eventually(t, "the token to be slowed", func() bool { return flooding.Do("GET /v1/queues", "").Status == 429 })
	newToken(acme, `{}`).Submit(`{}`)
}

func TestLinksNeedNoKeyAndEndWithTheirTimeJobOrKey(t *testing.T) {
	s, acme := start(t, `{}`)
	anyone := s.As("")
	id := acme.Submit(`{}`).ID
	route := "POST /v1/jobs/" + id + "/links"
	acme.Do(route, "").WantProblem(409, "queued")
	workWith(s, "default", "", file("page.html", "<script>alert(1)</script>"), file("b.svg", servertest.Large("<svg>")))
	acme.Do(route, `{"expires_in":0}`).WantProblem(422, "expires_in")
	links := func(c servertest.Caller, body string) (whole, first, second string) {
		l := servertest.Decode[wire.Links](c.Do(route, body).Want(201))
		get := func(url string) string { return "GET " + strings.TrimPrefix(url, s.URL()) }
		return get(l.OutputURL), get(l.Outputs[0].URL), get(l.Outputs[1].URL)
	}

	whole, first, second := links(acme, `{"expires_in":60}`)
	equal(t, "the type of the whole", anyone.Do(whole, "").Want(200).Header.Get("Content-Type"), "application/zip")
	equal(t, "a range", string(anyone.Do(second, "", "Range", "bytes=1-3").Want(206).Body), "svg")
	header := anyone.Do(first, "").Want(200).Header
	equal(t, "what keeps it from running as a page", fmt.Sprint(header["Content-Disposition"], header["Content-Security-Policy"], header["X-Content-Type-Options"]),
		"[attachment; filename=page.html] [sandbox] [nosniff]")
	s.Clock.Advance(time.Minute)
	anyone.Do(first, "").WantProblem(401, "expired")

	key := servertest.Decode[wire.Key](s.Do("POST /v1/keys", `{"account":"acme"}`))
	_, ofKey, _ := links(s.As(key.Key), "")
	_, lasting, _ := links(acme, "")
	s.Do("DELETE /v1/keys/"+key.ID, "").Want(204)
	anyone.Do(ofKey, "").WantProblem(401, "key")
	s.Restart()
	anyone.Do(lasting, "").Want(200)
	acme.Do("DELETE /v1/jobs/"+id, "").Want(204)
	anyone.Do(lasting, "").WantProblem(404)
}

func TestALinkOfATokenEndsWithIt(t *testing.T) {
	s, acme := start(t, `{}`)
	page := newToken(acme, `{"expires_in":60}`)
	id := page.Submit(`{}`).ID
	s.Work("out", "")
	links := servertest.Decode[wire.Links](page.Do("POST /v1/jobs/"+id+"/links", `{"expires_in":86400}`))
	equal(t, "its end", links.ExpiresAt, wire.At(s.Clock.Now().Add(time.Minute)))
	equal(t, "the output", string(s.As("").Do("GET "+strings.TrimPrefix(links.OutputURL, s.URL()), "").Want(200).Body), "out")
}
