package dashboard

import (
	"net/http"
	"net/url"

	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

type logPage struct {
	wire.List[wire.Delivery]
	filterChoices
	Filtered bool
	// Replay is the query that takes the filters to the bulk replay. It is empty if none could select what was searched for.
	Replay string
	// Elsewhere is the path of an event or a job that was searched for, and has no deliveries.
	Elsewhere string
}

// filterChoices fill the filters of the log and of the bulk replay.
type filterChoices struct {
	// Endpoints is empty until the operator names an account.
	Endpoints []option
	Types     []wire.EventType
}

// deliveryTable is what shared/tables.html lists.
type deliveryTable struct {
	Rows        []wire.Delivery
	WithAccount bool
}

// Deliveries returns a table that names the accounts if the page spans several.
func (f frame) Deliveries(rows []wire.Delivery) deliveryTable {
	return deliveryTable{rows, f.In.IsAdmin()}
}

func (f *form) deliveryFilter() wire.DeliveryFilter {
	return wire.DeliveryFilter{
		Account: f.Get("account"), Status: wire.DeliveryStatus(f.Get("status")),
		Endpoint: f.Get("endpoint"), Event: f.Get("event"), Job: f.Get("job"), Type: f.Get("type"), Span: f.span(),
	}
}

func (d *dashboard) deliveries(r *request) (err error) {
	filter := r.form.deliveryFilter()
	id := r.form.Get("id")
	page := logPage{Filtered: id != "" || filter != wire.DeliveryFilter{}}
	page.filterChoices, err = d.filterChoices(r)
	if err != nil {
		return err
	}
	q := wire.DeliveryQuery{DeliveryFilter: filter, Page: r.page()}
	switch {
	case r.form.unreadable != nil:
		err = r.form.unreadable
	case id == "":
		page.List, err = d.Deliveries.List(r.Context(), r.Who, q)
	default:
		page.List, err = d.search(r, &q, id)
	}
	if err := r.form.keepProblem(err); err != nil {
		return err
	}
	if id == "" || q.DeliveryFilter != filter {
		page.Replay = replayQuery(&r.form, q.DeliveryFilter)
	}
	if len(page.Data) == 0 && id != "" {
		page.Elsewhere = d.locate(r, id)
	}
	r.live = true
	return show(r, "deliveries", page)
}

// search finds the deliveries of an id, whatever it is the id of. It leaves the id in that field of q which has found them.
func (d *dashboard) search(r *request, q *wire.DeliveryQuery, id string) (list wire.List[wire.Delivery], err error) {
	if one, err := d.Deliveries.Get(r.Context(), r.Who, id); !problem.Is(err, http.StatusNotFound) {
		return wire.List[wire.Delivery]{Data: []wire.Delivery{one.Delivery}}, err
	}
	kinds := []*string{&q.Event, &q.Job, &q.Endpoint}
	if r.Who.IsAdmin() {
		kinds = append(kinds, &q.Account)
	}
	for _, kind := range kinds {
		chosen := *kind
		*kind = id
		list, err = d.Deliveries.List(r.Context(), r.Who, *q)
		if err != nil || len(list.Data) > 0 {
			break
		}
		*kind = chosen
	}
	return list, err
}

// locate returns the path of the event or the job that has an id, if there is one.
func (d *dashboard) locate(r *request, id string) string {
	if e, err := d.Deliveries.OfEvent(r.Context(), r.Who, id); err == nil {
		return "/events/" + e.ID
	}
	if j, err := d.Jobs.Get(r.Context(), r.Who, id); err == nil {
		return "/jobs/" + j.ID
	}
	return ""
}

func replayQuery(f *form, filter wire.DeliveryFilter) string {
	if filter.Status == wire.DeliveryPending {
		filter.Status = ""
	}
	query := url.Values{}
	for name, value := range map[string]string{
		"account": filter.Account, "status": string(filter.Status), "endpoint": filter.Endpoint, "event": filter.Event, "job": filter.Job,
		"type": filter.Type, "since": f.Get("since"), "until": f.Get("until"),
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return "?" + query.Encode()
}

func (d *dashboard) filterChoices(r *request) (c filterChoices, err error) {
	c.Types, err = d.catalogue(r)
	if err != nil {
		return c, err
	}
	c.Endpoints = options("", "Any")
	account := r.form.Get("account")
	if r.Who.IsAdmin() && account == "" {
		return c, nil
	}
	endpoints, err := d.Endpoints.List(r.Context(), r.Who, wire.AccountFilter{Account: account, Page: wire.Page{Limit: paging.MaxLimit}})
	for _, e := range endpoints.Data {
		c.Endpoints = append(c.Endpoints, option{e.ID, e.URL})
	}
	return c, err
}
