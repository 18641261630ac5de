package dashboard

import (
	"net/url"
	"time"

	"github.com/ringback-dev/ringback/wire"
)

func (d *dashboard) cancelJob(r *request) error {
	j, err := d.Jobs.Cancel(r.Who, r.ID())
	return r.finish(err, "/jobs/"+j.ID, "canceled")
}

// bulkCancelPage counts the jobs that a bulk cancel would end, before it does.
type bulkCancelPage struct {
	// Selection ends at the time of the count, so that later jobs do not slip in unseen.
	Selection wire.BulkCancel
	Count     int64
	// Filters is the query of the list that it came from.
	Filters string
}

func (f *form) bulkCancel() wire.BulkCancel {
	return wire.BulkCancel{Account: f.Get("account"), Queue: f.Get("queue"), Status: wire.JobStatus(f.Get("status"))}
}

// jobFilters returns the query that carries the filters between the list of jobs and the bulk cancel.
func (f *form) jobFilters() string {
	query := url.Values{}
	for _, name := range []string{"account", "status", "queue"} {
		if value := f.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	return "?" + query.Encode()
}

func (d *dashboard) bulkCancelForm(r *request) error {
	selection := r.form.bulkCancel()
	selection.Until = wire.At(d.Stats.Now().Add(time.Millisecond))
	selection.DryRun = true
	counted, err := d.Jobs.CancelAll(r.Context(), r.Who, selection)
	if err != nil {
		return err
	}
	return show(r, "cancel_jobs", bulkCancelPage{selection, counted.Count, r.form.jobFilters()})
}

func (d *dashboard) bulkCancel(r *request) error {
	selection := r.form.bulkCancel()
	selection.Until = r.form.time("until")
	if selection.Until.IsZero() {
		r.form.refuse("until", "required; count the jobs first")
	}
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	_, err := d.Jobs.CancelAll(r.Context(), r.Who, selection)
	return r.finish(err, "/jobs"+r.form.jobFilters(), "jobs-canceled")
}
