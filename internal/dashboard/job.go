package dashboard

import (
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ringback-dev/ringback/wire"
)

// timelineLength bounds the page of a job with very many iterations. It keeps the latest.
const timelineLength = 100

type jobsPage struct {
	wire.List[wire.Job]
	// Quota is the customer's own, if there is one.
	Quota    *wire.QuotaUsage
	Filtered bool
	// API is where jobs are submitted.
	API string
	// Cancel is the query that takes the filters to the bulk cancel. It is empty if they select only finished jobs.
	Cancel string
}

func (d *dashboard) jobs(r *request) (err error) {
	filter := wire.JobFilter{Account: r.form.Get("account"), Queue: r.form.Get("queue"), Status: wire.JobStatus(r.form.Get("status"))}
	page := jobsPage{Filtered: filter != wire.JobFilter{}, API: r.BaseURL()}
	filter.Page = r.page()
	page.List, err = d.Jobs.List(r.Context(), r.Who, filter)
	if err := r.form.keepProblem(err); err != nil {
		return err
	}
	if err == nil && !filter.Status.Final() {
		page.Cancel = r.form.jobFilters()
	}
	if !r.Who.IsAdmin() {
		a, err := d.Accounts.Get(r.Context(), r.Who, "")
		if err != nil {
			return err
		}
		page.Quota = a.Quota
	}
	r.live = true
	return show(r, "jobs", page)
}

type jobPage struct {
	wire.Job
	InputTable, OutputTable fileTable
	Timeline                []moment
	Snippets                []snippet
	// Cut says that the timeline leaves earlier events out.
	Cut bool
}

// moment is one of a job's events, with the job as it then was and the webhooks that told of it.
type moment struct {
	wire.EventDetail
	Job wire.Job
}

func (d *dashboard) job(r *request) error {
	j, err := d.Jobs.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	events, err := d.Events.List(r.Context(), r.Who, wire.EventFilter{Job: j.ID, Page: wire.Page{Limit: timelineLength}})
	if err != nil {
		return err
	}
	page := jobPage{Job: j, Snippets: callOf(r.BaseURL(), j).snippets(), Cut: events.Next != ""}
	path := d.root + "/jobs/" + j.ID
	page.InputTable = r.fileTable("files", path, j.Files)
	page.OutputTable = r.fileTable("outputs", path, j.Outputs)
	page.OutputTable.Downloads = path + "/outputs/"
	r.live = !j.Status.Final()
	for _, e := range slices.Backward(events.Data) {
		var m moment
		m.EventDetail, err = d.Deliveries.OfEvent(r.Context(), r.Who, e.ID)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(e.Data, &m.Job, wire.Options); err != nil {
			return err
		}
		page.Timeline = append(page.Timeline, m)
		r.live = r.live || unfinished(m.Deliveries)
	}
	return show(r, "job", page)
}

func (d *dashboard) rerun(r *request) error {
	j, err := d.Jobs.Rerun(r.Context(), r.Who, r.ID(), r.form.once())
	return r.finish(err, "/jobs/"+j.ID, "rerun")
}
