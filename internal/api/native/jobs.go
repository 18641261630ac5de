package native

import (
	"bytes"
	"cmp"
	"net/http"
	"reflect"
	"strings"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const (
	anyFile  = "application/octet-stream"
	formData = "multipart/form-data"
)

func (a *api) jobs() {
	a.section = "Jobs"
	submit := post("/v1/jobs", "submitJob", "Submit a job: a file, a file_url, or JSON alone").answering(http.StatusAccepted).waiting().idempotent()
	submit.body = reflect.TypeFor[wire.NewJob]()
	submit.sends = formData
	submit.answer = reflect.TypeFor[wire.Job]()
	a.raw(submit, a.submit)
	handle(a, get("/v1/jobs", "listJobs", "List jobs"), func(c *call, f wire.JobFilter) (wire.List[wire.Job], error) {
		return a.Jobs.List(c.Context(), c.Who, f)
	})
	handle(a, get("/v1/jobs/{id}", "getJob", "Get a job, or wait for it to finish").waiting(), func(c *call, _ none) (wire.Job, error) {
		return c.Job(a.Jobs, c.ID())
	})
	a.raw(get("/v1/jobs/{id}/output", "downloadOutput", "Download a succeeded job's output; Range works").giving(anyFile), func(c *call) error {
		return c.Send(a.Jobs.Output(c.Context(), c.Who, c.ID()))
	})
	a.raw(get("/v1/jobs/{id}/stream", "streamJob", `Follow a job as server-sent events named "job", until it finishes`).giving("text/event-stream"), a.stream)
	handle(a, post("/v1/jobs/{id}/cancel", "cancelJob", "Cancel a job"), func(c *call, _ none) (wire.Job, error) {
		// The answer is the whole job, and to cancel twice does no harm.
		if err := c.TakeTurn(); err != nil {
			return wire.Job{}, err
		}
		return a.Jobs.Cancel(c.Who, c.ID())
	})
	handle(a, del("/v1/jobs/{id}", "deleteJob", "Delete a job with its files, events and deliveries"), func(c *call, _ none) (none, error) {
		return none{}, a.Jobs.Delete(c.Context(), c.Who, c.ID())
	})
	handle(a, get("/v1/queues", "listQueues", "List the queues"), func(c *call, _ none) (wire.List[wire.Queue], error) {
		return a.Jobs.Queues(c.Context(), c.Who)
	})
}

func (a *api) submit(c *call) error {
	accepted, err := a.accept(c)
	if err != nil {
		return err
	}
	j := c.Settled(a.Jobs, accepted)
	c.W.Header().Set("Location", a.PublicURL+"/v1/jobs/"+j.ID)
	return httpio.WriteJSON(c, http.StatusAccepted, j)
}

// accept makes the job. It is apart from the wait that may follow, so that the body's memory is free by then.
func (a *api) accept(c *call) (wire.Job, error) {
	var sub job.Submission
	if c.IsForm() {
		form, err := c.ReadForm(a.Jobs, httpio.FileField{Name: "file"})
		if err != nil {
			return wire.Job{}, err
		}
		defer form.Discard()
		sub, err = submission(form)
		if err != nil {
			return wire.Job{}, err
		}
	} else if err := httpio.ReadJSON(c, &sub.NewJob, c.DataLimit(1), httpio.Strict); err != nil {
		return wire.Job{}, httpio.SuggestForm(err)
	} else if c.ContentLength == 0 {
		return wire.Job{}, httpio.SuggestForm(problem.Malformed("the request has no body"))
	}
	sub.Account = c.Account(sub.Account)
	accepted, err := a.Jobs.Submit(c.Context(), c.Who, c.IdempotencyKey(), sub)
	if err != nil {
		return wire.Job{}, err
	}
	return accepted[0].Job, nil
}

func submission(form *httpio.Form) (sub job.Submission, err error) {
	text := map[string]*string{
		"account": &sub.Account, "queue": &sub.Queue, "file_url": &sub.FileURL, "file_name": &sub.FileName,
		"webhook_url": &sub.WebhookURL, "webhook_secret": &sub.WebhookSecret,
	}
	for name, values := range form.Fields {
		field := text[name]
		switch {
		case name == "webhook_events":
			// A repeated field, a list with commas and a JSON array all come to the same words.
			sub.WebhookEvents = strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return strings.ContainsRune(`[]", `+"\r\n", r) })
		case len(values) > 1:
			return sub, problem.Invalid(name, "given more than once")
		case name == "input":
			sub.Input = bytes.TrimSpace([]byte(values[0]))
			err = problem.CheckJSON(name, sub.Input)
		case field == nil:
			return sub, problem.Invalid(name, `this route has no such field; /docs lists its fields, and the file's part is named "file"`)
		default:
			*field = values[0]
		}
	}
	if len(form.Files) > 0 {
		sub.File = form.Files[0].Staged
		sub.FileName = cmp.Or(sub.FileName, form.Files[0].Name)
	}
	return sub, err
}
