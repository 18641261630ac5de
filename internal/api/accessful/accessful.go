// Package accessful owns the routes of the Accessful upload service, as a thin
// adapter over the job service. A case is a job.
package accessful

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	base = "/api/v1/upload-service"
	// newest is the contract of an account that pins no version.
	newest = "accessful"
)

type routes struct{ *httpio.Router }

// Register adds the routes.
func Register(router *httpio.Router) {
	r := routes{router}
	r.Handle("POST "+base+"/pdf/upload", r.upload)
	r.Handle("POST "+base+"/pdf/upload-by-url-list", r.uploadByURL)
	r.Handle("GET "+base+"/job-status/{id}", r.status)
	r.Handle("GET "+base+"/download/{id}", func(c *httpio.Call) error { return c.Send(r.Jobs.Output(c.Context(), c.Who, c.ID())) })
	r.Handle("DELETE "+base+"/delete/{id}", r.delete)
}

// newCase returns what all cases of one request have in common.
func (r routes) newCase(c *httpio.Call, callbackURL, secret string) (job.Submission, error) {
	account := c.Account("")
	version, err := r.Accounts.Variant(c.Context(), c.Who, account, newest)
	if err != nil {
		return job.Submission{}, err
	}
	if callbackURL = strings.TrimSpace(callbackURL); callbackURL == "" {
		secret = ""
	}
	return job.Submission{
		NewJob:   wire.NewJob{Account: account, Queue: r.Config.AccessfulQueue, WebhookURL: callbackURL, WebhookSecret: secret},
		Contract: version.Name, Keep: job.Forever, Deduplicate: true,
	}, nil
}

// refuse gives a refusal the vendor's status, and the vendor's names for the callback's fields.
func (r routes) refuse(c *httpio.Call, err error, urlField, secretField string) error {
	p := problem.As(problem.Refield(err, func(field string) string {
		return cmp.Or(map[string]string{"webhook_url": urlField, "webhook_secret": secretField, "file_name": "files"}[field], field)
	}))
	if p == nil {
		return err
	}
	if p.Status == http.StatusRequestEntityTooLarge {
		return r.tooLarge(c, p, errors.Is(err, httpio.ErrTooManyFiles))
	}
	if p.Status == http.StatusUnprocessableEntity && p.Field != "Idempotency-Key" {
		p.Status, p.Title = http.StatusBadRequest, http.StatusText(http.StatusBadRequest)
	}
	return p
}

type caseStatus struct {
	JobStatus            string          `json:"jobStatus"`
	Stage                string          `json:"stage,omitempty"`
	Score                json.RawMessage `json:"score,omitzero"`
	QueuePosition        *int64          `json:"queuePosition,omitzero"`
	QueueTotal           *int64          `json:"queueTotal,omitzero"`
	EstimatedWaitSeconds *int64          `json:"estimatedWaitSeconds,omitzero"`
}

func (r routes) status(c *httpio.Call) error {
	j, err := c.Job(c.ID())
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

func (r routes) delete(c *httpio.Call) error {
	if err := r.Jobs.Delete(c.Context(), c.Who, c.ID()); err != nil && !problem.Is(err, http.StatusNotFound) {
		return err
	}
	c.W.WriteHeader(http.StatusOK)
	return nil
}
