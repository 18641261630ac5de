package accessful_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const (
	base        = "/api/v1/upload-service"
	uploadRoute = "POST " + base + "/pdf/upload"
	listRoute   = uploadRoute + "-by-url-list"
)

func start(t *testing.T, account string, options ...servertest.Option) (*servertest.Server, servertest.Caller) {
	t.Helper()
	t.Parallel()
	s := servertest.Start(t, append(options, servertest.FakeClock)...)
	return s, s.Account("acme", account)
}

func pdf(name, content string) servertest.Part {
	return servertest.File("files", name, servertest.Large("%PDF-1.7\n"+content))
}

type uploaded struct {
	SuccessfulUploads []string            `json:"successfulUploads"`
	DuplicateFiles    []map[string]string `json:"duplicateFiles"`
	Message           string              `json:"message"`
}

func upload(c servertest.Caller, parts ...servertest.Part) uploaded {
	return servertest.Decode[uploaded](c.Upload(uploadRoute, parts...).Want(200))
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func text(a servertest.Answer) string { return strings.TrimSpace(string(a.Body)) }

func TestACaseGoesFromUploadToDownloadToDelete(t *testing.T) {
	s, acme := start(t, `{"quota":{"jobs":1,"period":"total"}}`)
	receiver := servertest.NewReceiver(t)
	body, contentType := servertest.Form(
		servertest.Field("secret", "s"), pdf("a.pdf", "a"), servertest.Field("folder-name", "Q1"), pdf("b.pdf", "b"), servertest.Field("webhookUrl", receiver.URL))
	answer := s.As("").Do(uploadRoute, body, "Content-Type", contentType, "X-API-Key", acme.Key).Want(200)
	ids := servertest.Decode[uploaded](answer).SuccessfulUploads
	equal(t, "the answer", text(answer),
		fmt.Sprintf(`{"successfulUploads":[%q,%q],"duplicateFiles":[],"message":"2 of 2 files uploaded.","callbackUrl":%q}`, ids[0], ids[1], receiver.URL))

	status := func(id string) string { return text(acme.Do("GET "+base+"/job-status/"+id, "").Want(200)) }
	equal(t, "the first", status(ids[0]), `{"jobStatus":"queued","queuePosition":1,"queueTotal":1,"estimatedWaitSeconds":10}`)
	equal(t, "the second", status(ids[1]), `{"jobStatus":"quota_pending"}`)
	j, lease := s.Claim()
	equal(t, "the worker's input", string(j.Input), `{"folder_name":"Q1"}`)
	lease.Do("POST /v1/lease/progress", `{"stage":"tagging"}`).Want(200)
	lease.Do("PUT /v1/lease/output?name=.pdf", "tagged").Want(204)
	equal(t, "while it runs", status(j.ID), `{"jobStatus":"running","stage":"tagging"}`)
	acme.Do("GET "+base+"/download/"+j.ID, "").WantProblem(404)
	lease.Do("POST /v1/lease/succeed", `{"result":{"score":97.50}}`).Want(200)
	equal(t, "when it is done", status(j.ID), `{"jobStatus":"completed","stage":"tagging","score":97.50}`)
	download := acme.Do("GET "+base+"/download/"+j.ID, "").Want(200)
	equal(t, "the download", download.Header.Get("Content-Type")+" "+text(download), "application/pdf tagged")

	for _, id := range []string{j.ID, j.ID, "malformed"} {
		acme.Do("DELETE "+base+"/delete/"+id, "").Want(200)
		acme.Do("GET "+base+"/job-status/"+id, "").WantProblem(404)
	}
}

func TestContentOfALiveOrCompletedCaseIsADuplicate(t *testing.T) {
	s, acme := start(t, `{}`)
	first := upload(acme, pdf("a.pdf", "same"), pdf("b.pdf", "same"))
	want := fmt.Sprint([]map[string]string{{
		"fileName": "b.pdf", "fileHash": fmt.Sprintf("%x", sha256.Sum256([]byte(pdf("", "same").Content))), "caseId": first.SuccessfulUploads[0],
	}})
	equal(t, "in one request", fmt.Sprint(first.DuplicateFiles), want)
	equal(t, "the message explains", strings.Contains(first.Message, "duplicate"), true)
	equal(t, "while live", fmt.Sprint(upload(acme, pdf("b.pdf", "same")).DuplicateFiles), want)
	s.Work("", "")
	equal(t, "once completed", fmt.Sprint(upload(acme, pdf("b.pdf", "same")).DuplicateFiles), want)
	equal(t, "files on disk", len(s.Blobs()), 1)

	equal(t, "another account's cases", len(upload(s.Account("other", `{}`), pdf("a.pdf", "same")).SuccessfulUploads), 1)
	acme.Do("DELETE "+base+"/delete/"+first.SuccessfulUploads[0], "").Want(200)
	acme.Do("POST /v1/jobs/"+upload(acme, pdf("a.pdf", "same")).SuccessfulUploads[0]+"/cancel", "").Want(200)
	equal(t, "cases after a cancel", len(upload(acme, pdf("a.pdf", "same")).SuccessfulUploads), 1)
}

func TestAURLOrASecretAloneSendsNothingAndSaysSo(t *testing.T) {
	_, acme := start(t, `{}`)
	for i, fields := range [][2]string{{servertest.NewReceiver(t).URL, ""}, {"", "s"}} {
		got := upload(acme, pdf("a.pdf", fmt.Sprint(i)), servertest.Field("webhookUrl", fields[0]), servertest.Field("secret", fields[1]))
		equal(t, "the message says so", strings.Contains(got.Message, "No webhook"), true)
	}
	equal(t, "the deliveries", text(acme.Do("GET /v1/deliveries", "")), `{"data":[]}`)
}

func TestABadUploadMakesNoCase(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) {
		s.Config.Limits.MaxFileSize, s.Config.Limits.MaxRequestSize, s.Config.Limits.MaxFiles = 50_000, 150_000, 2
	})
	good := pdf("a.pdf", "")
	acme.Upload(uploadRoute, good, servertest.File("files", "b.txt", "text")).WantProblem(400, `"b.txt" is not a PDF`)
	acme.Upload(uploadRoute, good, servertest.Field("webhookUrl", "nope"), servertest.Field("secret", "s")).WantProblem(400, "webhookUrl")
	acme.Upload(uploadRoute, servertest.Field("secret", "s")).WantProblem(400, "files")
	acme.Do(uploadRoute, `{}`).WantProblem(400, "multipart")
	acme.Do(listRoute, `{"files":[]}`).WantProblem(400, "files")
	acme.Do(listRoute, `{"files":[{"url":"`+servertest.NewReceiver(t).URL+`"}],"callbackUrl":"nope","hmacSignature":"s"}`).WantProblem(400, "callbackUrl")
	for limit, parts := range map[string][]servertest.Part{
		"maxFileSize": {good, pdf("b.pdf", good.Content)}, "maxFileCount": {good, good, good}, "maxRequestSize": {good, good, good, good},
	} {
		got := text(acme.Upload(uploadRoute, parts...).Want(413))
		if want := `"maxFileSize":50000,"maxRequestSize":150000,"maxFileCount":2,"limitExceeded":"` + limit + `"}`; !strings.HasSuffix(got, want) {
			t.Errorf("answered %s, want it to end with %s", got, want)
		}
	}
	equal(t, "the jobs", text(acme.Do("GET /v1/jobs", "")), `{"data":[]}`)
	equal(t, "files on disk", len(s.Blobs()), 0)
}

func TestAListOfURLsIsFetchedAfterwards(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) {
		s.Config.AccessfulQueue, s.Config.Queues = "tagging", map[string]config.Queue{"tagging": {}}
	})
	files, receiver, release := servertest.NewReceiver(t), servertest.NewReceiver(t), make(chan struct{})
	files.Answer(func(w http.ResponseWriter, r servertest.Webhook) {
		if <-release; r.Path != "/a" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "%PDF-")
	})
	answer := acme.Do(listRoute, fmt.Sprintf(`{"files":[{"url":"%s/a","filename":"a.pdf"},{"url":"nope"},{"url":"%[1]s/b.pdf"}],"callbackUrl":%q,"hmacSignature":"s"}`,
		files.URL, receiver.URL))
	jobs := servertest.Decode[wire.List[wire.Job]](s.Do("GET /v1/jobs?queue=tagging", "")).Data
	a, b := jobs[1].ID, jobs[0].ID
	equal(t, "while it is fetched", text(acme.Do("GET "+base+"/job-status/"+a, "")), `{"jobStatus":"queued"}`)
	close(release)

	want := fmt.Sprintf(`{"accepted":[{"uri":"%s/a","jobId":%q,"filename":"a.pdf"},{"uri":"%[1]s/b.pdf","jobId":%[3]q,"filename":"b.pdf"}],"failures":{"nope":"`, files.URL, a, b)
	if got := text(answer.Want(202)); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, `"},"callbackResult":null}`) {
		t.Errorf("answered %s", got)
	}
	for _, w := range receiver.Wait(2) {
		equal(t, "the event", w.Header.Get("X-Accessful-Event-Type"), map[string]string{a: "case.queued", b: "case.failed"}[w.Header.Get("X-Accessful-Case-Id")])
	}
}
