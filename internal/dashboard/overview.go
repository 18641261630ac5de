package dashboard

import (
	"net/http"

	"github.com/ringback-dev/ringback/internal/stats"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

const worstShown = 6

type overviewPage struct {
	Traffic         stats.Traffic
	Backlog, Queued stats.Level
	Charts          []chart
	Worst           []endpointRow
	Rejected        int64
	workersPage
	// Unused says that there is no account yet.
	Unused bool
}

func (d *dashboard) overview(r *request) (err error) {
	var page overviewPage
	ctx := r.Context()
	p := r.period("1h")
	page.Backlog, page.Queued, err = d.Stats.Levels(ctx, r.Who, p)
	if err != nil {
		return err
	}
	page.Traffic, err = d.Stats.Traffic(ctx, r.Who, "", "", p)
	if err != nil {
		return err
	}
	page.Worst, err = d.worst(r, p)
	if err != nil {
		return err
	}
	page.workersPage, err = d.readWorkers(r)
	if err != nil {
		return err
	}
	page.Rejected, err = d.Events.CountRejections(ctx, r.Who)
	if err != nil {
		return err
	}
	accounts, err := d.Accounts.List(ctx, r.Who, wire.Page{Limit: 1})
	if err != nil {
		return err
	}
	page.Unused = len(accounts.Data) == 0
	r.live = true
	page.Charts = []chart{
		attemptsChart("Throughput", p, page.Traffic), failureChart(p, page.Traffic),
		levelChart("Backlog", p, page.Backlog), levelChart("Queue depth", p, page.Queued),
	}
	return show(r, "overview", page)
}

func (d *dashboard) worst(r *request, p stats.Period) ([]endpointRow, error) {
	ids, err := d.Stats.Worst(r.Context(), r.Who, p, worstShown)
	if err != nil {
		return nil, err
	}
	var endpoints []wire.Endpoint
	for _, id := range ids {
		if e, err := d.Endpoints.Get(r.Context(), r.Who, id); err == nil {
			endpoints = append(endpoints, e)
		} else if !problem.Is(err, http.StatusNotFound) { // it has just been deleted
			return nil, err
		}
	}
	return d.withTraffic(r, endpoints, p)
}

type workersPage struct {
	Queues  []queueRow
	Workers []stats.Worker
}

type queueRow struct {
	wire.Queue
	Workers int
}

func (d *dashboard) workers(r *request) error {
	page, err := d.readWorkers(r)
	if err != nil {
		return err
	}
	r.live = true
	return show(r, "workers", page)
}

func (d *dashboard) readWorkers(r *request) (page workersPage, err error) {
	page.Workers, err = d.Stats.Workers(r.Context(), r.Who)
	if err != nil {
		return page, err
	}
	live := map[string]int{}
	for _, w := range page.Workers {
		live[w.Queue]++
	}
	queues, err := d.Jobs.Queues(r.Context(), r.Who)
	for _, q := range queues.Data {
		page.Queues = append(page.Queues, queueRow{q, live[q.Name]})
	}
	return page, err
}
