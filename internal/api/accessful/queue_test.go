package accessful_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// withPipeline sends cases to the steps "ocr" and "default", with a schema and one accepted type.
func withPipeline(t *testing.T, accepts string) servertest.Option {
	schema, err := options.Compile([]byte(`{"properties":{"lang":{"default":"en"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return func(s *servertest.Server) {
		s.Config.AccessfulQueue = "tagging"
		s.Config.Queues = map[string]config.Queue{
			"tagging": {Steps: []string{"ocr", "default"}, Schema: schema, Accepts: []string{accepts}}, "ocr": {}, "default": {},
		}
	}
}

func statusOf(c servertest.Caller, id string) string {
	return text(c.Do("GET "+base+"/job-status/"+id, "").Want(200))
}

func TestACaseGoesThroughAPipelineToAZipWithTheVendorsBodies(t *testing.T) {
	s, acme := start(t, `{"queues":["tagging"],"weight":3}`, withPipeline(t, "application/pdf"))
	receiver := servertest.NewReceiver(t)
	id := upload(acme, pdf("a.pdf", ""), servertest.Field("webhookUrl", receiver.URL), servertest.Field("secret", secret)).SuccessfulUploads[0]
	const place = `"queuePosition":1,"queueTotal":1,"estimatedWaitSeconds":10`
	equal(t, "before the first step", statusOf(acme, id), `{"jobStatus":"queued","stage":"ocr",`+place+`}`)

	claim := servertest.Decode[wire.List[wire.Claim]](s.Do("POST /v1/queues/ocr/claim", "")).Data[0]
	equal(t, "the input", string(claim.Job.Input), `{"lang":"en"}`)
	s.As(claim.Lease).Do("POST /v1/lease/succeed", `{"result":{"score":1}}`).Want(200)
	equal(t, "between the steps", statusOf(acme, id), `{"jobStatus":"queued","stage":"default",`+place+`}`)
	_, lease := s.Claim()
	lease.Upload("PUT /v1/lease/outputs", servertest.File("file", "a.pdf", "tagged"), servertest.File("file", "report.txt", "fine")).Want(204)
	lease.Do("POST /v1/lease/succeed", `{"result":{"score":97}}`).Want(200)
	equal(t, "at the end", statusOf(acme, id), `{"jobStatus":"completed","stage":"default","score":97}`)

	download := acme.Do("GET "+base+"/download/"+id, "").Want(200)
	archive, err := zip.NewReader(bytes.NewReader(download.Body), int64(len(download.Body)))
	if err != nil || len(archive.File) != 2 {
		t.Fatalf("the download is no zip of two files: %v", err)
	}
	equal(t, "its type", download.Header.Get("Content-Type"), "application/zip")

	events := servertest.Decode[wire.List[wire.Event]](acme.Do("GET /v1/events", "")).Data
	if len(events) != 4 {
		t.Fatalf("there are %d events, want one for each step, the start and the end", len(events))
	}
	var want, got []string
	for i, status := range []string{"completed", "running", "running", "queued"} {
		more := map[string]string{"queued": "," + place}[status]
		want = append(want, fmt.Sprintf(
			`{"id":%q,"type":"case.%s","apiVersion":"2026-06-26","occurredAt":"2027-03-10T12:00:00Z","data":{"caseId":%q,"fileName":"a.pdf","jobStatus":%[2]q%[4]s}}`,
			events[i].ID, status, id, more))
	}
	for _, w := range receiver.Wait(len(want)) {
		got = append(got, string(w.Body))
	}
	slices.Sort(want)
	slices.Sort(got)
	equal(t, "the webhooks", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestAQueueOrAnAccountThatTakesNoCaseSaysWhy(t *testing.T) {
	s, acme := start(t, `{}`, withPipeline(t, "image/*"))
	acme.Upload(uploadRoute, pdf("a.pdf", "")).WantProblem(400, "files: ", "accepts image/*")
	s.Do("PUT /v1/accounts/acme", `{"queues":["ocr"]}`).Want(200)
	acme.Upload(uploadRoute, pdf("a.pdf", "")).WantProblem(403, `may not use "tagging"`)
	acme.Do(listRoute, `{"files":[{"url":"`+servertest.NewReceiver(t).URL+`"}]}`).WantProblem(403, `may not use "tagging"`)
	equal(t, "the jobs", text(acme.Do("GET /v1/jobs", "")), `{"data":[]}`)
	equal(t, "files on disk", len(s.Blobs()), 0)
}

func TestTooLargeGivesTheLimitThatApplies(t *testing.T) {
	s, acme := start(t, `{}`, func(s *servertest.Server) { s.Config.Limits.MaxFileSize = 30_000 })
	for _, c := range []struct {
		own, want int
		file      servertest.Part
	}{
		{20_000, 20_000, pdf("large.pdf", "")},
		{5, 5, servertest.File("files", "small.pdf", "%PDF-1.7")},
		{35_000, 30_000, pdf("large.pdf", "")},
	} {
		s.Do("PUT /v1/accounts/acme", fmt.Sprintf(`{"max_file_size":%d}`, c.own)).Want(200)
		for _, answer := range []servertest.Answer{acme.Upload(uploadRoute, c.file), s.Upload(uploadRoute+"?account=acme", c.file)} {
			got := text(answer.Want(413))
			if !strings.Contains(got, fmt.Sprintf(`"maxFileSize":%d,`, c.want)) || !strings.HasSuffix(got, `"limitExceeded":"maxFileSize"}`) {
				t.Errorf("with max_file_size %d the answer is %s", c.own, got)
			}
		}
	}
}

func TestAUsedUpQuotaOfUnitsIsAStatus(t *testing.T) {
	s, acme := start(t, `{"quota":{"units":2,"period":"month"}}`)
	ids := upload(acme, pdf("a.pdf", "a"), pdf("b.pdf", "b"), pdf("c.pdf", "c")).SuccessfulUploads
	equal(t, "the third", statusOf(acme, ids[2]), `{"jobStatus":"quota_pending"}`)
	s.Work("", `{"units":40}`)
	acme.AwaitJob(ids[2], wire.JobQuotaExceeded)
	equal(t, "the first", statusOf(acme, ids[0]), `{"jobStatus":"completed"}`)
	equal(t, "the third", statusOf(acme, ids[2]), `{"jobStatus":"quota_exceeded"}`)
}

func TestThePlaceInTheQueueIsIntegersWhateverACaseWaitsFor(t *testing.T) {
	s, acme := start(t, `{"max_running":1}`)
	receiver := servertest.NewReceiver(t)
	newCase := func(content string) string {
		return upload(acme, pdf("a.pdf", content), servertest.Field("webhookUrl", receiver.URL), servertest.Field("secret", secret)).SuccessfulUploads[0]
	}
	wantPlace := func(id string, reason wire.WaitReason, position, total, seconds int) string {
		t.Helper()
		place := fmt.Sprintf(`"jobStatus":"queued","queuePosition":%d,"queueTotal":%d,"estimatedWaitSeconds":%d}`, position, total, seconds)
		equal(t, "what it waits for", acme.Job(id).WaitingFor, reason)
		equal(t, "the status", statusOf(acme, id), "{"+place)
		return fmt.Sprintf(`"data":{"caseId":%q,"fileName":"a.pdf",%s}`, id, place)
	}
	first := newCase("first")
	endings := []string{wantPlace(first, wire.WaitWorker, 1, 1, 10)}
	_, lease := s.Claim()
	endings = append(endings, wantPlace(newCase("second"), wire.WaitMaxRunning, 1, 1, 10))
	lease.Do("POST /v1/lease/fail", `{"retry":true,"retry_after":90.5}`).Want(200)
	wantPlace(first, wire.WaitRetry, 2, 2, 91)

	webhooks := receiver.Wait(3)
	for _, ending := range endings {
		if !slices.ContainsFunc(webhooks, func(w servertest.Webhook) bool { return bytes.HasSuffix(w.Body, []byte(ending)) }) {
			t.Errorf("no webhook ends with %s", ending)
		}
	}
}
