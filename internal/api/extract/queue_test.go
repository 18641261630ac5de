package extract_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"testing"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job/options"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

// withPipeline sends analyses to the steps "ocr" and "default", with a schema and for PDFs only.
func withPipeline(t *testing.T) servertest.Option {
	schema, err := options.Compile([]byte(`{"properties":{"lang":{"default":"en"}}}`))
	if err != nil {
		t.Fatal(err)
	}
	return func(s *servertest.Server) {
		s.Config.ExtractQueue = "invoices"
		s.Config.Queues = map[string]config.Queue{
			"invoices": {Steps: []string{"ocr", "default"}, Schema: schema, Accepts: []string{"application/pdf"}}, "ocr": {}, "default": {},
		}
	}
}

func TestAnAnalysisGoesThroughAPipelineToAZipWithTheVendorsBodies(t *testing.T) {
	s, acme := start(t, "extract", withPipeline(t))
	s.Do("PUT /v1/accounts/acme", `{"queues":["invoices"],"quota":{"units":10,"period":"total"}}`).Want(200)
	receiver := servertest.NewReceiver(t)
	answer := acme.Upload(route, pdf, servertest.Field("webhook_url", receiver.URL)).Want(202)
	claim := servertest.Decode[wire.List[wire.Claim]](s.Do("POST /v1/queues/ocr/claim", "")).Data[0]
	id := claim.Job.ID
	queued := `{"id":"` + id + `","status":"queued","file_name":"a.pdf","created_at":` + now + `}`
	wantText(t, "the answer", answer.Body, queued)
	wantText(t, "the input", claim.Job.Input, `{"lang":"en"}`)
	s.As(claim.Lease).Do("POST /v1/lease/succeed", `{"result":{"pages":12},"units":12}`).Want(200)
	wantText(t, "the analysis between the steps", acme.Do("GET /v1/analyses/"+id, "").Body, queued)
	_, lease := s.Claim()
	lease.Upload("PUT /v1/lease/outputs", servertest.File("file", "a.csv", "1"), servertest.File("file", "b.csv", "2")).Want(204)
	lease.Do("POST /v1/lease/succeed", `{"result":{"total":1.10}}`).Want(200)

	deliveries := servertest.Decode[wire.List[wire.Delivery]](acme.Do("GET /v1/deliveries", "")).Data
	if len(deliveries) != 1 {
		t.Fatalf("the deliveries are %+v, want one", deliveries)
	}
	output := "/v1/jobs/" + id + "/output"
	data := fmt.Sprintf(`{"id":%q,"status":"succeeded","file_name":"a.pdf","result":{"total":1.10},"output_url":%q,"created_at":%s,"finished_at":%[3]s}`, id, output, now)
	w := receiver.Wait(1)[0]
	wantText(t, "the body", w.Body, fmt.Sprintf(`{"id":%q,"event":"analysis.succeeded","created_at":%s,"data":%s}`, deliveries[0].ID, now, data))
	wantSigned(t, s, w)
	wantText(t, "the analysis", acme.Do("GET /v1/analyses/"+id, "").Body, data)
	zipped := acme.Do("GET "+output, "").Want(200).Body
	archive, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	if err != nil || len(archive.File) != 2 {
		t.Errorf("the output is no zip of two files: %v", err)
	}

	refused := acme.Upload(route, pdf).Want(202)
	wantText(t, "an analysis past the quota", refused.Body, fmt.Sprintf(`{"id":%q,"status":"failed","file_name":"a.pdf",`+
		`"error":{"code":"quota_exceeded","message":"the account's quota of 10 units is used up; ask the operator for more"},"created_at":%s,"finished_at":%[2]s}`,
		servertest.Decode[wire.Job](refused).ID, now))
}

func TestAQueueOrAnAccountThatTakesNoAnalysisSaysWhy(t *testing.T) {
	s, acme := start(t, "extract", withPipeline(t))
	acme.Upload(route, servertest.File("file", "a.pdf", "plain text")).WantProblem(422, "file: ", "accepts application/pdf")
	s.Do("PUT /v1/accounts/acme", `{"max_file_size":5}`).Want(200)
	acme.Upload(route, pdf).WantProblem(413, "max_file_size")
	s.Do("PUT /v1/accounts/acme", `{"max_file_size":null,"queues":["ocr"]}`).Want(200)
	acme.Upload(route, pdf).WantProblem(403, `may not use "invoices"`)
	wantText(t, "the list of jobs", acme.Do("GET /v1/jobs", "").Body, `{"data":[]}`)
}
