// Package accessful owns the routes of the Accessful upload service, as a thin
// adapter over the job service. A case is a job.
package accessful

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/config"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	base = "/api/v1/upload-service"
	// newest is the contract of an account that pins no version.
	newest = "accessful"
)

// Options are the services and settings that the routes use.
type Options struct {
	Accounts *account.Service
	Jobs     *job.Service
	// Queue is where cases go.
	Queue string
	// Limits are named in the answer to a request that is too large.
	Limits config.Limits
}

type routes struct{ Options }

// Register adds the routes.
func Register(router *httpio.Router, o Options) {
	r := routes{o}
	router.Group(r.uploadErrors("webhookUrl", "secret")).Handle("POST "+base+"/pdf/upload", r.upload)
	router.Group(r.uploadErrors("callbackUrl", "hmacSignature")).Handle("POST "+base+"/pdf/upload-by-url-list", r.uploadByURL)

	cases := router.Group(httpio.WriteProblem)
	cases.Handle("GET "+base+"/job-status/{id}", r.status)
	cases.Handle("GET "+base+"/download/{id}", r.download)
	cases.Handle("DELETE "+base+"/delete/{id}", r.delete)
}

// newCase returns what all cases of one request have in common.
func (r routes) newCase(c *httpio.Call, callbackURL, secret string) (job.Submission, error) {
	owner := c.Account("")
	version, err := r.Accounts.Variant(c.Context(), c.Who, owner, newest)
	if err != nil {
		return job.Submission{}, err
	}
	callbackURL = strings.TrimSpace(callbackURL)
	if callbackURL == "" {
		secret = ""
	}
	return job.Submission{
		NewJob:   wire.NewJob{Account: owner, Queue: r.Queue, WebhookURL: callbackURL, WebhookSecret: secret},
		Contract: version.Name, Keep: job.Forever, Deduplicate: true,
	}, nil
}

type caseStatus struct {
	JobStatus            string          `json:"jobStatus" enum:"queued,quota_pending,running,completed,failed,canceled,quota_exceeded"`
	Stage                string          `json:"stage,omitempty"`
	Score                json.RawMessage `json:"score,omitzero"`
	QueuePosition        *int64          `json:"queuePosition,omitzero"`
	QueueTotal           *int64          `json:"queueTotal,omitzero"`
	EstimatedWaitSeconds *int64          `json:"estimatedWaitSeconds,omitzero"`
}

func (r routes) status(c *httpio.Call) error {
	j, err := c.Job(r.Jobs, c.ID())
	if err != nil {
		return err
	}
	renamed := map[wire.JobStatus]string{wire.JobPending: "queued", wire.JobSucceeded: "completed"}
	status := caseStatus{
		JobStatus: cmp.Or(renamed[j.Status], string(j.Status)), Stage: j.Stage,
		QueuePosition: j.QueuePosition, QueueTotal: j.QueueTotal, EstimatedWaitSeconds: j.EstimatedWaitSeconds,
	}
	if bytes.HasPrefix(j.Result, []byte("{")) {
		var result struct {
			Score json.RawMessage `json:"score"`
		}
		if err := jsonv2.Unmarshal(j.Result, &result, wire.Options); err != nil {
			return err
		}
		status.Score = wire.NotNull(result.Score)
	}
	return httpio.WriteJSON(c, http.StatusOK, status)
}

func (r routes) download(c *httpio.Call) error {
	return c.Send(r.Jobs.Output(c.Context(), c.Who, c.ID()))
}

func (r routes) delete(c *httpio.Call) error {
	if err := r.Jobs.Delete(c.Context(), c.Who, c.ID()); err != nil && !problem.Is(err, http.StatusNotFound) {
		return err
	}
	c.W.WriteHeader(http.StatusOK)
	return nil
}
