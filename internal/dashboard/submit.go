package dashboard

import (
	"net/http"

	"github.com/ringback-dev/ringback/internal/api/httpio"
	"github.com/ringback-dev/ringback/internal/job"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// submitPattern is the one action whose body has files.
const submitPattern = "POST /queues/{id}"

type submitPage struct {
	queueCard
	Controls []control
	Snippets []snippet
	// LostFiles says that the form has come back without the files that were chosen.
	LostFiles bool
}

func (d *dashboard) queueOf(r *request) (queueCard, error) {
	q, err := d.Jobs.Queue(r.Context(), r.Who, r.ID())
	if err != nil {
		return queueCard{}, err
	}
	return cardOf(q)
}

func (d *dashboard) submitForm(r *request) error {
	q, err := d.queueOf(r)
	if err != nil {
		return err
	}
	r.form.suggestDefaults(q)
	return showSubmitForm(r, q)
}

func (f *form) suggestDefaults(q queueCard) {
	for _, o := range q.asked() {
		f.suggest(o.fieldName(), o.initial())
	}
}

// showCall shows the form again, with the call that its values make. The form is posted, since an address would get its values into logs.
func (d *dashboard) showCall(r *request) error {
	q, err := d.queueOf(r)
	if err != nil {
		return err
	}
	r.form.input(q)
	r.form.problem = problem.As(r.form.unreadable)
	return showSubmitForm(r, q)
}

func showSubmitForm(r *request, q queueCard) error {
	if err := r.TakePageTurn(); err != nil {
		return err
	}
	chosen := chosenNames(r.form.values[fileField])
	call := apiCall{url: r.BaseURL(), queue: q.Name, files: chosen, input: r.form.input(q)}
	if len(chosen) == 0 {
		call.files = sampleNames(q.Queue)
	}
	return show(r, "submit", submitPage{q, q.controls(&r.form), call.snippets(), len(chosen) > 0})
}

func (d *dashboard) submit(r *request) error {
	// A queue that is not the caller's is refused before any file is stored.
	q, err := d.queueOf(r)
	if err != nil {
		return err
	}
	id, err := d.accept(r, q)
	p := problem.As(err)
	switch {
	case err == nil:
		return r.redirect("/jobs/" + id)
	case p == nil, p.Status >= http.StatusInternalServerError:
		return err
	case r.form.unreadable != nil:
		r.form.problem = p
	default:
		r.form.problem = q.blame(p)
	}
	if len(r.form.values) == 0 { // the request was refused unread
		r.form.suggestDefaults(q)
	}
	return showSubmitForm(r, q)
}

// accept makes the job that the form asks for, and returns its id.
func (d *dashboard) accept(r *request, q queueCard) (string, error) {
	var files []job.Upload
	if r.hasFiles() {
		// Without their hashes, other files under the same "once" would be taken for a double click.
		upload, err := r.ReadForm(d.Jobs, httpio.FileField{Name: fileField, Many: true, Hashed: true, Fields: r.form.values})
		if err != nil {
			return "", err
		}
		defer upload.Discard()
		files = upload.Files
	}
	for _, file := range files {
		r.form.values.Add(fileField, file.Name)
	}
	sub := job.Submission{NewJob: wire.NewJob{Account: r.form.Get("account"), Queue: q.Name, Input: r.form.input(q)}, Files: files}
	if r.form.unreadable != nil {
		return "", r.form.unreadable
	}
	accepted, err := d.Jobs.Submit(r.Context(), r.Who, r.form.once(), sub)
	if err != nil {
		return "", inField("account", err)
	}
	return accepted[0].Job.ID, nil
}
