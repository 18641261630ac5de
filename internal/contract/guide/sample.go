// Package guide owns what people read about a contract: a sample request, and
// the webhook page that an operator hands to customers.
package guide

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/wire"
)

// SampleSecret signs every sample, so that a reader can test a verifier with one.
const SampleSecret = "whsec_c2FtcGxlLXNlY3JldC1uZXZlci11c2UtdGhpcy1vbmU="

// The samples are fixed, so that a page changes only when its contract does.
var (
	sampleTime     = time.Date(2026, 1, 15, 9, 30, 0, 0, time.UTC)
	sampleEvent    = uuid.MustParse("019bc0fd-8a40-7c1e-9b52-3f6d0a7e41c8")
	sampleDelivery = uuid.MustParse("019bc0fd-8a40-7c1f-a4d7-58e2b91c60f3")
	sampleJob      = "019bc0fd-5b60-7a02-8e39-c47a1d25f9b6"
)

// Sample is a webhook as it goes over the wire.
type Sample struct {
	Headers []egress.Header
	Body    []byte
}

// NewSample renders an event of a type that the contract sends, or with no type
// of a typical one. Without data it makes some up.
func NewSample(c *contract.Contract, eventType string, data []byte) (Sample, error) {
	if eventType == "" {
		eventType = typicalType(c)
	}
	if !c.Sends(eventType) {
		return Sample{}, fmt.Errorf("the contract %s does not send %q; see its [events]", c.Name, eventType)
	}
	m := &contract.Message{EventID: sampleEvent, DeliveryID: sampleDelivery, Account: "acme", Type: eventType, Subject: sampleJob, Time: sampleTime, Data: data}
	key, err := c.Key(SampleSecret)
	if err == nil && data == nil {
		m.Data, err = sampleData(eventType)
	}
	if err != nil {
		return Sample{}, err
	}
	body := c.AppendBody(nil, m)
	return Sample{c.AppendHeaders(nil, m, body, contract.Attempt{Number: 1, Time: sampleTime, Keys: []*contract.Key{key}}), body}, nil
}

// String returns the sample as an HTTP request.
func (s Sample) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "POST /webhooks HTTP/1.1\nContent-Type: application/json\nContent-Length: %d\n", len(s.Body))
	for _, h := range s.Headers {
		fmt.Fprintf(&b, "%s: %s\n", h.Name, h.Value)
	}
	fmt.Fprintf(&b, "\n%s\n", s.Body)
	return b.String()
}

func typicalType(c *contract.Contract) string {
	types := append([]string{"job.succeeded"}, c.EventPatterns()...)
	if i := slices.IndexFunc(types, c.Sends); i >= 0 {
		return strings.Replace(types[i], "*", "example", 1)
	}
	return types[0]
}

func sampleData(eventType string) ([]byte, error) {
	status, ofJob := strings.CutPrefix(eventType, "job.")
	if !ofJob {
		return []byte(`{"id":"` + sampleJob + `"}`), nil
	}
	ago := func(seconds int) wire.Time { return wire.At(sampleTime.Add(-time.Duration(seconds) * time.Second)) }
	job := wire.Job{ID: sampleJob, Account: "acme", Queue: "default", Status: wire.JobStatus(status), Sequence: 1, FileName: "report.pdf", CreatedAt: ago(12)}
	switch job.Status {
	case wire.JobQueued:
		job.QueuePosition = new(int64(2))
		job.QueueTotal = new(int64(2))
		job.EstimatedWaitSeconds = new(int64(8))
	case wire.JobRunning:
		job.Sequence = 2
		job.Iteration = 1
		job.StartedAt = ago(0)
	case wire.JobSucceeded:
		job.Result = []byte(`{"pages":3}`)
		job.OutputURL = "https://api.example.com/v1/jobs/" + sampleJob + "/output"
	case wire.JobFailed:
		job.Error = &wire.JobError{Code: wire.CodeWorkerFailed, Message: "the job could not be processed"}
	default:
		job.Error = &wire.JobError{Code: status, Message: "the job did not run to its end"}
	}
	if job.Status.Final() {
		job.Sequence = 3
		job.Iteration = 1
		job.StartedAt = ago(8)
		job.FinishedAt = ago(0)
	}
	return json.Marshal(job, wire.Options)
}
