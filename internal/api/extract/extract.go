// Package extract owns the routes of Adlass Extract, as a thin adapter over the
// job service. An analysis is a job.
package extract

import (
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	contractName = "extract"
	// answerField is the field of the webhook that the routes answer with.
	answerField = "data"
	// keep is how long the vendor promises a finished analysis.
	keep = 7 * 24 * time.Hour
)

// Options are the services and settings that the routes use.
type Options struct {
	Accounts *account.Service
	Jobs     *job.Service
	// Queue is where analyses go.
	Queue string
}

type routes struct{ Options }

// Register adds the routes.
func Register(router *httpio.Router, o Options) {
	r := routes{o}
	group := router.Group(httpio.WriteProblem)
	group.Handle("POST /v1/analyses", r.create)
	group.Handle("GET /v1/analyses/{id}", r.get)
}

type newAnalysis struct {
	FileURL    string `json:"file_url" doc:"Fetched after the analysis is accepted."`
	WebhookURL string `json:"webhook_url,omitempty"`
}

func (r routes) create(c *httpio.Call) error {
	format, err := r.Accounts.Variant(c.Context(), c.Who, c.Account(""), contractName)
	if err != nil {
		return err
	}
	accepted, err := r.accept(c, format)
	if err != nil {
		return err
	}
	return answer(c, http.StatusAccepted, format, c.Settled(r.Jobs, accepted))
}

// accept makes the job. It is apart from the wait that may follow, so that the body's memory is free by then.
func (r routes) accept(c *httpio.Call, format *contract.Contract) (wire.Job, error) {
	sub := job.Submission{NewJob: wire.NewJob{Account: c.Account(""), Queue: r.Queue}, Keep: keep}
	var in newAnalysis
	if c.IsForm() {
		form, err := c.ReadForm(r.Jobs, httpio.FileField{Name: "file"})
		if err != nil {
			return wire.Job{}, err
		}
		defer form.Discard()
		in = newAnalysis{form.Value("file_url"), form.Value("webhook_url")}
		sub.Files = form.Files
	} else if err := httpio.ReadJSON(c, &in, c.DataLimit(1), wire.Options); err != nil {
		return wire.Job{}, httpio.SuggestForm(err)
	}
	if len(sub.Files) == 0 && strings.TrimSpace(in.FileURL) == "" {
		return wire.Job{}, problem.Invalid("file", "required: a multipart part named file, or file_url in JSON")
	}
	sub.Contract = format.Name
	sub.FileURL = in.FileURL
	sub.WebhookURL = in.WebhookURL
	accepted, err := r.Jobs.Submit(c.Context(), c.Who, c.IdempotencyKey(), sub)
	if err != nil {
		return wire.Job{}, err
	}
	return accepted[0].Job, nil
}

func (r routes) get(c *httpio.Call) error {
	j, err := c.Job(r.Jobs, c.ID())
	if err != nil {
		return err
	}
	format, err := r.Accounts.Variant(c.Context(), c.Who, j.Account, contractName)
	if err != nil {
		return err
	}
	return answer(c, http.StatusOK, format, j)
}

// answer renders the webhook's own data, so that the two cannot differ.
func answer(c *httpio.Call, status int, format *contract.Contract, j wire.Job) error {
	data, err := json.Marshal(j, wire.Options)
	if err != nil {
		return err
	}
	m := contract.Message{Account: j.Account, Type: "job." + string(j.Status), Subject: j.ID, Data: data}
	content := format.AppendField(nil, answerField, &m)
	if err := c.KeepAnswer(len(content)); err != nil {
		return err
	}
	c.Write("application/json", status, content)
	return nil
}
