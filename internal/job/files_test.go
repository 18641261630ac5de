package job_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

const (
	pdf = "%PDF-1.7\n"
	png = "\x89PNG\r\n\x1a\n"
)

func withQueues(queues map[string]config.Queue) servertest.Option {
	return func(s *servertest.Server) { s.Config.Queues = queues }
}

var takesSeveral = withQueues(map[string]config.Queue{"default": {MaxFiles: new(1000)}})

func file(name, content string) servertest.Part { return servertest.File("file", name, content) }

// workWith has a queue's next job succeed with some outputs.
func workWith(s *servertest.Server, queue, success string, outputs ...servertest.Part) (wire.Claim, wire.Job) {
	c := claim(s.Caller, queue, "")[0]
	lease := s.As(c.Lease)
	if len(outputs) > 0 {
		lease.Upload("PUT /v1/lease/outputs", outputs...).Want(204)
	}
	return c, servertest.Decode[wire.Job](lease.Do("POST /v1/lease/succeed", success))
}

func describe(files []wire.File) string {
	var all []string
	for _, f := range files {
		all = append(all, fmt.Sprint(f.Name, " ", f.Size, " ", f.ContentType))
	}
	return strings.Join(all, ", ")
}

func TestSeveralFilesReachTheWorkerInOrder(t *testing.T) {
	s, acme := start(t, `{}`, takesSeveral)
	contents := []string{servertest.Large(pdf), png, "text"}
	j := upload(acme, file("z.pdf", contents[0]), file("scan", contents[1]), file("z.pdf", contents[2]))
	equal(t, "the files", describe(j.Files), "z.pdf 40009 application/pdf, scan 8 image/png, z.pdf 4 application/pdf")
	_, lease := s.Claim()
	for i, content := range contents {
		equal(t, "whether a file is whole", string(lease.Do(fmt.Sprint("GET /v1/lease/inputs/", i), "").Want(200).Body) == content, true)
	}
	for _, index := range []string{"3", "-1", "x"} {
		lease.Do("GET /v1/lease/inputs/"+index, "").WantProblem(404, "3 files")
	}
}

func TestSeveralURLsAreFetchedInOrder(t *testing.T) {
	o := newOrigin(t)
	s, acme := start(t, `{}`, takesSeveral)
	inJSON := acme.Submit(`{"file_urls":["` + o.URL + `/file/b,1.txt","` + o.URL + `/file/a.txt"]}`)
	inForm := upload(acme, servertest.Field("file_urls", o.URL+"/file/b,1.txt"), servertest.Field("file_urls", o.URL+"/file/a.txt"))
	for _, j := range []wire.Job{inJSON, inForm} {
		files := acme.AwaitJob(j.ID, wire.JobQueued).Files
		equal(t, "the names", fmt.Sprint(len(files), " ", files[0].Name, " ", files[1].Name), "2 b,1.txt a.txt")
		acme.Do("DELETE /v1/jobs/"+j.ID, "").Want(204)
	}
	broken := acme.AwaitJob(acme.Submit(`{"file_urls":["`+o.URL+`/file/a.txt","`+o.URL+`/nothing"]}`).ID, wire.JobFailed)
	equal(t, "whether the error names the URL", strings.Contains(broken.Error.Message, "file_urls[1]"), true)
	servertest.Eventually(t, "the first file to be removed", func() bool { return len(s.Blobs()) == 0 })
	acme.Do("POST /v1/jobs", `{"file_urls":["`+o.URL+`/file/a","ftp://x"]}`).WantProblem(422, "file_urls[1]")
}

func TestSeveralOutputsComeSinglyAndAsAZip(t *testing.T) {
	s, acme := start(t, `{}`)
	upload(acme, file("report.pdf", pdf))
	contents := []string{servertest.Large(png), "", "Grüße"}
	_, j := workWith(s, "default", "", file("page-1.png", contents[0]), file("../empty", contents[1]), file("Grüße.txt", contents[2]))
	equal(t, "the outputs", describe(j.Outputs), "page-1.png 40008 image/png, empty 0 application/octet-stream, Grüße.txt 7 text/plain")
	answer := acme.Do("GET "+j.OutputURL, "").Want(200)
	equal(t, "the zip's headers", answer.Header.Get("Content-Type")+" "+answer.Header.Get("Content-Disposition"), `application/zip attachment; filename=report.zip`)
	archive, err := zip.NewReader(bytes.NewReader(answer.Body), int64(len(answer.Body)))
	if err != nil || len(archive.File) != len(contents) {
		t.Fatalf("the zip has %v (%v)", archive, err)
	}
	for i, entry := range archive.File {
		r, _ := entry.Open()
		content, err := io.ReadAll(r)
		equal(t, "an entry", fmt.Sprint(entry.Name, " ", string(content) == contents[i], err), j.Outputs[i].Name+" true <nil>")
		equal(t, "whether an output is whole", string(acme.Do("GET "+j.Outputs[i].URL, "").Want(200).Body) == contents[i], true)
	}
	acme.Do("GET "+j.Outputs[0].URL, "", "Range", "bytes=1-3").Want(206)
	acme.Do("GET "+j.OutputURL, "", "If-None-Match", answer.Header.Get("ETag")).Want(304)
	acme.Do("GET /v1/jobs/"+j.ID+"/outputs/3", "").WantProblem(404, "3 outputs")
}

func TestBadOutputsAreRefusedAndLeaveNothing(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.Limits.MaxFiles = 2 })
	id := acme.Submit(`{}`).ID
	_, lease := s.Claim()
	large := servertest.Large("")
	lease.Upload("PUT /v1/lease/outputs", file("kept", "1")).Want(204)
	lease.Upload("PUT /v1/lease/outputs", file("a", large), file("b", large), file("c", large)).WantProblem(413, "--max-files")
	lease.Upload("PUT /v1/lease/outputs", file("a", large), file("x/a", large)).WantProblem(422, "two outputs")
	lease.Upload("PUT /v1/lease/outputs", file("a", large), servertest.Field("name", "b")).WantProblem(422, `"file"`)
	equal(t, "files on disk", len(s.Blobs()), 0)
	lease.Do("POST /v1/lease/succeed", "").Want(200)
	equal(t, "the outputs", describe(acme.Job(id).Outputs), "kept 1 text/plain")
}

func storedBytes(c servertest.Caller) int64 {
	return servertest.Decode[wire.Account](c.Do("GET /v1/accounts/me", "")).StoredBytes
}

func TestAJobFromAnothersOutputsSharesThemAndOutlivesIt(t *testing.T) {
	s, acme := start(t, `{}`, takesSeveral)
	source := acme.Submit(`{}`)
	acme.Do("POST /v1/jobs", `{"from_job":"`+source.ID+`"}`).WantProblem(422, "from_job", "queued")
	large := servertest.Large(pdf)
	workWith(s, "default", "", file("a.pdf", large), file("b.txt", "small"))
	s.Account("other", `{}`).Do("POST /v1/jobs", `{"from_job":"`+source.ID+`"}`).WantProblem(422, "from_job", "no job")

	before := storedBytes(acme)
	request := func() wire.Job {
		return servertest.Decode[wire.Job](acme.Do("POST /v1/jobs", `{"from_job":"`+source.ID+`"}`, "Idempotency-Key", "k"))
	}
	j := request()
	equal(t, "whether the files count once", storedBytes(acme)-before < int64(len(large)), true)
	acme.Do("DELETE /v1/jobs/"+source.ID, "").Want(204)
	equal(t, "files on disk", len(s.Blobs()), 1)
	equal(t, "the files of a repeat", describe(request().Files), describe(j.Files))
	_, lease := s.Claim()
	equal(t, "whether the file is whole", string(lease.Do("GET /v1/lease/inputs/0", "").Want(200).Body) == large, true)
	acme.Do("DELETE /v1/jobs/"+j.ID, "").Want(204)
	equal(t, "files on disk and bytes", fmt.Sprint(len(s.Blobs()), storedBytes(acme)), "0 0")
}

func TestAFinishedJobIsRunAgainFromItsInput(t *testing.T) {
	s, acme := start(t, `{}`)
	receiver := servertest.NewReceiver(t)
	first := upload(acme, file("a.pdf", servertest.Large(pdf)), servertest.Field("input", `{"n":1.0}`), servertest.Field("metadata", `{"order":7}`),
		servertest.Field("webhook_url", receiver.URL), servertest.Field("webhook_events", "job.succeeded"))
	route := "POST /v1/jobs/" + first.ID + "/rerun"
	acme.Do(route, "").WantProblem(409, "queued")
	_, lease := s.Claim()
	lease.Do("POST /v1/lease/fail", "").Want(200)
	acme.Do(route, `{"input":{}}`).WantProblem(422, "input")
	again := servertest.Decode[wire.Job](acme.Do(route, "").Want(202))
	equal(t, "the new job", fmt.Sprint(describe(again.Files), string(again.Input), string(again.Metadata)), `a.pdf 40009 application/pdf{"n":1.0}{"order":7}`)
	equal(t, "files on disk", len(s.Blobs()), 1)
	s.Work("", "")
	equal(t, "whether the callback hears of it", strings.Contains(string(receiver.Wait(1)[0].Body), again.ID), true)

	canceled := upload(acme, file("a", "1"))
	acme.Do("POST /v1/jobs/"+canceled.ID+"/cancel", "").Want(200)
	acme.Do("POST /v1/jobs/"+canceled.ID+"/rerun", "").WantProblem(409, "not kept")
}

func TestTheBodyMayBeTheFileItself(t *testing.T) {
	_, acme := start(t, `{}`, withQueues(map[string]config.Queue{"default": {}, "ocr": {}}))
	const form = "application/x-www-form-urlencoded"
	for _, c := range []struct{ query, contentType, body, want string }{
		{"?queue=ocr&file_name=a.pdf&priority=2&input=%7B%22n%22:1%7D", "application/pdf", servertest.Large(pdf), `ocr 2 {"n":1} a.pdf 40009 application/pdf`},
		{"", "application/pdf", pdf, "default 0  file.pdf 9 application/pdf"},
		{"", "application/octet-stream", png, "default 0  file.png 8 image/png"},
		{"?queue=ocr", form, servertest.Large(pdf), "ocr 0  file.pdf 40009 application/pdf"},
		{"?queue=ocr", "", pdf, "ocr 0  file.pdf 9 application/pdf"},
		{"?file_name=a.json", "application/json", `{"queue":"x"}`, "default 0  a.json 13 application/json"},
		{"?queue=ocr", form, "\ufeff" + ` {"input":1}`, "ocr 0 1 "},
		{"?queue=ocr&cache=1", "application/json", `{"queue":"ocr"}`, "ocr 0  "},
		{"?queue=ocr", "application/octet-stream", `{"input":"` + strings.Repeat("a", 300) + `"}`, `ocr 0 "` + strings.Repeat("a", 300) + `" `},
		{"?queue=ocr", "", "", "ocr 0  "},
	} {
		j := servertest.Decode[wire.Job](acme.Do("POST /v1/jobs"+c.query, c.body, "Content-Type", c.contentType).Want(202))
		equal(t, "the job of "+c.query+" as "+c.contentType, fmt.Sprintf("%s %d %s %s", j.Queue, j.Priority, j.Input, describe(j.Files)), c.want)
	}
	equal(t, "the queue beside a form", servertest.Decode[wire.Job](acme.Upload("POST /v1/jobs?queue=ocr", file("a", "1"))).Queue, "ocr")
	acme.Do("POST /v1/jobs?queue=ocr", `{"queue":"default"}`).WantProblem(422, "queue", "more than once")
	acme.Do("POST /v1/jobs?pages=3", pdf, "Content-Type", "application/pdf").WantProblem(422, "pages", "input")
	acme.Do("POST /v1/jobs?priority=high", pdf, "Content-Type", "application/pdf").WantProblem(422, "priority", "whole number")
}
