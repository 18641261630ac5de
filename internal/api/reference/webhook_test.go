package reference_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// wantWebhook checks a real webhook against the document's entry of a name.
func (d document) wantWebhook(name string, got servertest.Webhook) {
	d.t.Helper()
	place := []string{"webhooks", name, "post", "requestBody", "content", "application/json"}
	if err := d.check(string(got.Body), place...); err != nil {
		d.t.Errorf("%s: %v", got.Body, err)
	}
	if d.check(`{"other":1}`, place...) == nil {
		d.t.Errorf("%s may have any body", name)
	}
	headers := d.Webhooks[name]["post"].Parameters
	if len(headers) == 0 {
		d.t.Errorf("%s has no headers", name)
	}
	for _, h := range headers {
		if h.Required && got.Header.Get(h.Name) == "" {
			d.t.Errorf("%s came without %s", name, h.Name)
		}
	}
}

const ownContract = `
extends = "standard"
drop = ["body"]
[events]
"*" = false
"job.succeeded" = "report ready"
"invoice.paid" = true
[body]
version = 2
kind = "x-{event.name}"
at = "{event.time | unix}"
about = "{event.subject}"
report.id = "{data.id}"
report.pages = "{data.result.pages}"
tags = ["fixed", "{data.missing}", "{event.account}"]
[headers]
X-Pages = "{data.result.pages}"
`

func TestWebhooksFitTheDocumentInTheCallersOwnContract(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "own.toml"), []byte(ownContract), 0o600); err != nil {
		t.Fatal(err)
	}
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Contracts = folder })
	s.Do("PUT /v1/event-types/invoice.paid", `{"schema":{"$ref":"#/$defs/i","$defs":{"i":{"required":["id"],"properties":{"id":{"type":"integer"}}}}}}`).Want(200)
	for contract, names := range map[string][]string{
		"standard": {"job.queued", "job.running", "job.succeeded", "invoice.paid"},
		"svix":     {"job.queued", "job.running", "job.succeeded", "invoice.paid"},
		"own":      {"report ready", "invoice.paid"},
	} {
		customer := s.Account(contract, `{"contract":"`+contract+`"}`)
		receiver := servertest.NewReceiver(t)
		customer.Do("POST /v1/endpoints", `{"url":"`+receiver.URL+`"}`).Want(201)
		job := customer.Submit(`{}`)
		s.Work("text", "")
		s.Do("POST /v1/events", `{"account":"`+contract+`","type":"invoice.paid","subject":"`+job.ID+`","data":{"id":7}}`).Want(202)
		doc := fetch(t, customer)
		for i, got := range receiver.Wait(len(names)) {
			doc.wantWebhook(names[i], got)
		}
		if contract == "own" && doc.Webhooks["job.queued"] != nil {
			t.Error("the document has an event that the contract does not send")
		}
	}
}

func TestTheVendorsAnswersAndWebhooksFitTheDocument(t *testing.T) {
	t.Parallel()
	const base = "/api/v1/upload-service"
	s := servertest.Start(t, func(s *servertest.Server) { s.Config.Limits.MaxFiles = 2 })
	acme := s.Account("acme", `{}`)
	doc := fetch(t, s.As(""))
	fits := func(answer servertest.Answer, method, path string) {
		t.Helper()
		err := doc.check(string(answer.Body), "paths", path, method, "responses", strconv.Itoa(answer.Status), "content", answer.Header.Get("Content-Type"))
		if err != nil {
			t.Errorf("%s: %v", answer.Body, err)
		}
	}

	cases := servertest.NewReceiver(t)
	pdf := servertest.File("files", "a.pdf", "%PDF-")
	fits(acme.Upload("POST "+base+"/pdf/upload", pdf, pdf, pdf).Want(413), "post", base+"/pdf/upload")
	fits(acme.Upload("POST "+base+"/pdf/upload", pdf, pdf, servertest.Field("webhookUrl", cases.URL), servertest.Field("secret", "s")), "post", base+"/pdf/upload")
	fits(acme.Do("POST "+base+"/pdf/upload-by-url-list", `{"files":[{"url":"no URL"}]}`), "post", base+"/pdf/upload-by-url-list")
	id := servertest.Decode[wire.List[wire.Job]](acme.Do("GET /v1/jobs", "")).Data[0].ID
	fits(acme.Do("GET "+base+"/job-status/"+id, ""), "get", base+"/job-status/{id}")
	s.Work("text", "")
	for i, name := range []string{"case.queued", "case.running", "case.completed"} {
		doc.wantWebhook(name, cases.Wait(3)[i])
	}

	analyses := servertest.NewReceiver(t)
	created := acme.Upload("POST /v1/analyses", servertest.File("file", "a.pdf", "%PDF-"), servertest.Field("webhook_url", analyses.URL))
	fits(created, "post", "/v1/analyses")
	id = servertest.Decode[wire.Job](created).ID
	acme.Do("POST /v1/jobs/"+id+"/cancel", "").Want(200)
	fits(acme.Do("GET /v1/analyses/"+id, ""), "get", "/v1/analyses/{id}")
	doc.wantWebhook("analysis.failed", analyses.Wait(1)[0])

	if fetch(t, s.Account("old", `{"contract":"accessful-2026-06-05"}`)).Webhooks["case.queued"] != nil {
		t.Error("an account of the older version is told of case.queued")
	}
}
