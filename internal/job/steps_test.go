package job_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/testkit/servertest"
	"github.com/ringback-dev/ringback/wire"
)

func pipelineOf(ocr, text config.Queue) servertest.Option {
	return withQueues(map[string]config.Queue{"ocr": ocr, "text": text, "read": {Steps: []string{"ocr", "text"}}})
}

func TestAPipelineIsOneJobWithARunForEachStep(t *testing.T) {
	s, acme := start(t, `{}`, pipelineOf(config.Queue{}, config.Queue{Runs: 2}))
	id := upload(acme, servertest.Field("queue", "read"), file("scan.png", servertest.Large(png)), servertest.Field("input", `{"lang":"de","pages":0}`)).ID
	s.Do("POST /v1/queues/read/claim", "").WantProblem(422, "pipeline", "ocr, text")
	equal(t, "claims from the second step", len(claim(s.Caller, "text", "")), 0)

	c, between := workWith(s, "ocr", `{"result":{"pages":12},"units":12}`, file("scan.pdf", servertest.Large(pdf)))
	equal(t, "the first claim", fmt.Sprint(c.Job.Queue, " ", c.Job.FileName), "ocr scan.png")
	equal(t, "the job between steps", fmt.Sprintln(between.Status, between.Queue, between.Stage, len(between.Outputs), len(between.Result)), "queued read text 0 0\n")
	acme.Do("GET /v1/jobs/"+id+"/output", "").WantProblem(404)

	s.Restart()
	s.As(claim(s.Caller, "text", "")[0].Lease).Do("POST /v1/lease/fail", `{"retry":true}`).Want(200)
	s.Clock.Advance(time.Second)
	equal(t, "claims from the first step", len(claim(s.Caller, "ocr", "")), 0)
	c = claim(s.Caller, "text", "")[0]
	equal(t, "the second claim", fmt.Sprint(describe(c.Job.Files), string(c.Job.Input)), `scan.pdf 40009 application/pdf{"lang":"de","pages":12}`)
	lease := s.As(c.Lease)
	lease.Do("POST /v1/lease/progress", `{"stage":"page 3"}`).Want(200)
	equal(t, "the stage", acme.Job(id).Stage, "text/page 3")
	lease.Do("PUT /v1/lease/output?name=.txt", "words").Want(204)
	lease.Do("POST /v1/lease/succeed", `{"result":{"words":1}}`).Want(200)

	j := acme.Job(id)
	equal(t, "the job", fmt.Sprintln(describe(j.Files), describe(j.Outputs), string(j.Input), string(j.Result), *j.Units),
		`scan.png 40008 image/png scan.txt 5 text/plain {"lang":"de","pages":0} {"words":1} 12`+"\n")
	equal(t, "files on disk", len(s.Blobs()), 1)
	var events []string
	for _, e := range slices.Backward(list[wire.Event](acme, "/v1/events?job="+id)) {
		var data wire.Job
		if err := json.Unmarshal(e.Data, &data); err != nil {
			t.Fatal(err)
		}
		events = append(events, fmt.Sprint(e.Type, " ", data.Queue, " ", data.Stage))
	}
	equal(t, "the events", strings.Join(events, ", "),
		"job.queued read ocr, job.running read ocr, job.running read text, job.running read text, job.succeeded read text/page 3")
	equal(t, "the ledger", fmt.Sprint(list[wire.Usage](acme, "/v1/usage")), "[{acme read 2027-03-10 1 12}]")
}

func TestEachStepGetsTheOptionsThatItsSchemaDeclares(t *testing.T) {
	ocr := config.Queue{Schema: closedSchema(t, `{"lang":{"enum":["de","en"],"default":"en"}}`)}
	text := config.Queue{Schema: closedSchema(t, `{"layout":{"type":"boolean"},"pages":{"type":"integer"}}`)}
	s, acme := start(t, `{}`, pipelineOf(ocr, text))
	for _, member := range []string{"lang", "layout", "unknown"} {
		acme.Do("POST /v1/jobs", `{"queue":"read","input":{"`+member+`":"x"}}`).WantProblem(422, "input."+member)
	}
	acme.Submit(`{"queue":"read","input":{"layout":true}}`)
	c, _ := workWith(s, "ocr", `{"result":{"pages":2,"engine":"x"}}`)
	equal(t, "the first step's input", string(c.Job.Input), `{"lang":"en"}`)
	c, _ = workWith(s, "text", "")
	equal(t, "the second step's input", string(c.Job.Input), `{"layout":true,"pages":2}`)
}

func TestAStepThatCannotTakeWhatItIsGivenFailsTheJob(t *testing.T) {
	text := config.Queue{Accepts: []string{"application/pdf"}, Schema: closedSchema(t, `{"pages":{"type":"integer"}}`)}
	s, acme := start(t, `{}`, pipelineOf(config.Queue{}, text))
	large := file("a.pdf", servertest.Large(pdf))
	for _, c := range []struct {
		success string
		outputs []servertest.Part
		cause   string
	}{
		{"", []servertest.Part{file("a.png", servertest.Large(png))}, "accepts application/pdf"},
		{"", []servertest.Part{large, file("b.pdf", pdf)}, "at most one file"},
		{`{"result":{"pages":"many"}}`, []servertest.Part{large}, "input.pages"},
	} {
		acme.Submit(`{"queue":"read"}`)
		_, j := workWith(s, "ocr", c.success, c.outputs...)
		if j.Status != wire.JobFailed || !strings.Contains(j.Error.Message, c.cause) {
			t.Errorf("the job is %s with %+v, want it failed for %q", j.Status, j.Error, c.cause)
		}
	}
	equal(t, "files on disk", len(s.Blobs()), 0)
}

func TestAStepThatTakesNoFileGetsNone(t *testing.T) {
	s, acme := start(t, `{}`, pipelineOf(config.Queue{}, config.Queue{MaxFiles: new(0)}))
	upload(acme, servertest.Field("queue", "read"), file("a.pdf", pdf))
	workWith(s, "ocr", `{"result":{"pages":2}}`)
	c, j := workWith(s, "text", "")
	equal(t, "the claim and the job", fmt.Sprintf("%d %q %s", len(c.Job.Files), c.Job.FileName, j.Status), `0 "" succeeded`)
}
