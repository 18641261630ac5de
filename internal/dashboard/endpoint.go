package dashboard

import (
	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const recentDeliveries = 10

// endpointRow is an endpoint and how it has fared.
type endpointRow struct {
	wire.Endpoint
	Traffic stats.Traffic
	Chart   chart
}

// endpointTable is what shared/tables.html lists.
type endpointTable struct {
	Rows        []endpointRow
	WithAccount bool
}

// Endpoints returns a table that names the accounts if the page spans several.
func (f frame) Endpoints(rows []endpointRow) endpointTable {
	return endpointTable{rows, f.In.IsAdmin()}
}

func (d *dashboard) withTraffic(r *request, endpoints []wire.Endpoint, p stats.Period) (rows []endpointRow, err error) {
	for _, e := range endpoints {
		t, err := d.Stats.Traffic(r.Context(), r.Who, e.Account, e.ID, p)
		if err != nil {
			return nil, err
		}
		rows = append(rows, endpointRow{e, t, attemptsChart("Attempts", p, t)})
	}
	return rows, nil
}

func (d *dashboard) endpoints(r *request) error {
	list, err := d.Endpoints.List(r.Context(), r.Who, wire.AccountFilter{Account: r.form.Get("account"), Page: r.page()})
	if err != nil {
		return err
	}
	rows, err := d.withTraffic(r, list.Data, d.lastDay())
	if err != nil {
		return err
	}
	return show(r, "endpoints", wire.List[endpointRow]{Data: rows, Next: list.Next})
}

type endpointPage struct {
	endpointRow
	Latency chart
	Recent  []wire.Delivery
	// Tests are the types that a test event can have.
	Tests []option
}

func (d *dashboard) endpoint(r *request) error {
	e, err := d.Endpoints.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	p := r.period("24h")
	rows, err := d.withTraffic(r, []wire.Endpoint{e}, p)
	if err != nil {
		return err
	}
	recent, err := d.Deliveries.List(r.Context(), r.Who, wire.DeliveryQuery{
		DeliveryFilter: wire.DeliveryFilter{Endpoint: e.ID}, Page: wire.Page{Limit: recentDeliveries},
	})
	if err != nil {
		return err
	}
	types, err := d.catalogue(r)
	if err != nil {
		return err
	}
	page := endpointPage{rows[0], latencyChart(p, rows[0].Traffic), recent.Data, options("", "A plain test event")}
	for _, t := range types {
		if t.Example != nil {
			page.Tests = append(page.Tests, option{t.Name, t.Name})
		}
	}
	r.live = true
	return show(r, "endpoint", page)
}

func (d *dashboard) switchEndpoint(r *request) error {
	to := notice(r.form.Get("to"))
	change, ok := map[notice]wire.EndpointChange{
		"paused": {Paused: wire.Set(true)}, "resumed": {Paused: wire.Set(false)}, "enabled": {Disabled: wire.Set(false)},
	}[to]
	if !ok {
		return problem.Invalid("to", "must be paused, resumed or enabled")
	}
	e, err := d.Endpoints.Change(r.Context(), r.Who, r.ID(), change)
	return r.finish(err, "/endpoints/"+e.ID, to)
}

// testEndpoint goes on to the test's delivery, where its answer appears.
func (d *dashboard) testEndpoint(r *request) error {
	sent, err := d.Events.SendTest(r.Context(), r.Who, r.ID(), wire.TestEvent{Type: r.form.Get("type")}, r.form.once())
	if err != nil {
		return err
	}
	event, err := d.Deliveries.OfEvent(r.Context(), r.Who, sent.ID)
	if len(event.Deliveries) == 0 {
		return r.finish(err, "/events/"+sent.ID, "tested")
	}
	return r.finish(err, "/deliveries/"+event.Deliveries[0].ID, "tested")
}

func (d *dashboard) deleteEndpoint(r *request) error {
	return r.finish(d.Endpoints.Delete(r.Context(), r.Who, r.ID()), "/endpoints", "endpoint-deleted")
}
