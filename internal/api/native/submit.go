package native

import (
	"net/http"
	"net/url"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

func (a *api) submit(c *call) error {
	accepted, err := a.accept(c)
	if err != nil {
		return err
	}
	return a.answerAccepted(c, accepted)
}

func (a *api) rerun(c *call) error {
	if err := httpio.ReadJSON(c, new(none), c.DataLimit(1), httpio.Strict); err != nil {
		return err
	}
	// It reads a whole job, which the request's size does not show.
	if err := c.TakeTurn(); err != nil {
		return err
	}
	accepted, err := a.Jobs.Rerun(c.Context(), c.Who, c.ID(), c.IdempotencyKey())
	c.EndTurn()
	if err != nil {
		return err
	}
	return a.answerAccepted(c, accepted)
}

func (a *api) answerAccepted(c *call, accepted wire.Job) error {
	j := c.Settled(a.Jobs, accepted)
	c.W.Header().Set("Location", a.PublicURL+"/v1/jobs/"+j.ID)
	return httpio.WriteJSON(c, http.StatusAccepted, j)
}

// accept makes the job. It is apart from the wait that may follow, so that the body's memory is free by then.
func (a *api) accept(c *call) (wire.Job, error) {
	var sub job.Submission
	defer func() { a.Jobs.Discard(sub.Files...) }()
	if err := a.readSubmission(c, &sub); err != nil {
		return wire.Job{}, err
	}
	if len(sub.Uploads) > 0 {
		if err := c.ReserveUpload(); err != nil {
			return wire.Job{}, err
		}
	}
	accepted, err := a.Jobs.Submit(c.Context(), c.Who, c.IdempotencyKey(), sub)
	if err != nil {
		return wire.Job{}, err
	}
	return accepted[0].Job, nil
}

// readSubmission takes a form, JSON or the file itself as the body. The query has the fields that the body lacks.
func (a *api) readSubmission(c *call, sub *job.Submission) error {
	query, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		return problem.Malformed("the query cannot be read: %v", err)
	}
	if c.IsForm() {
		form, err := c.ReadForm(a.Jobs, httpio.FileField{Name: "file", Many: true})
		if err != nil {
			return err
		}
		sub.Files = form.Files
		if err := setFields(&sub.NewJob, form.Fields); err != nil {
			return err
		}
		return setFields(&sub.NewJob, besideBody(query, sub.Account))
	}
	isFile, err := c.IsFile(query.Has("file_name"), len(besideBody(query, "any")) > 0)
	if err != nil {
		return err
	}
	if isFile {
		if err := setFields(&sub.NewJob, query); err != nil {
			return err
		}
		sub.Files, err = c.ReadFile(a.Jobs)
		return err
	}
	if err := httpio.ReadJSON(c, &sub.NewJob, c.DataLimit(1), httpio.Strict); err != nil {
		return httpio.SuggestForm(err)
	}
	query = besideBody(query, sub.Account)
	if c.ContentLength == 0 && len(besideBody(query, "any")) == 0 {
		return httpio.SuggestForm(problem.Malformed("the request has no body"))
	}
	return setFields(&sub.NewJob, query)
}
