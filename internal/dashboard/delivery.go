package dashboard

import (
	"net/http"
	"slices"

	"github.com/ringback-dev/ringback/internal/delivery"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

type deliveryPage struct {
	wire.DeliveryDetail
	// To is nil for a callback, and for an endpoint that has been deleted.
	To        *wire.Endpoint
	Request   delivery.Request
	RawBody   []byte
	Curl      string
	Diagnosis *diagnosis
}

// Replayable reports whether the destination would take a replay.
func (p deliveryPage) Replayable() bool {
	return p.Status != wire.DeliveryPending && (p.Endpoint == "" || p.To != nil && !p.To.Disabled)
}

func (d *dashboard) delivery(r *request) (err error) {
	var page deliveryPage
	page.DeliveryDetail, err = d.Deliveries.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	page.Request, err = d.Deliveries.Request(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	if page.Endpoint != "" {
		if e, err := d.Endpoints.Get(r.Context(), r.Who, page.Endpoint); err == nil {
			page.To = &e
		} else if !problem.Is(err, http.StatusNotFound) {
			return err
		}
	}
	slices.Reverse(page.Attempts)
	page.RawBody = []byte(page.Body)
	page.Curl = curl(page.Request, page.Body)
	page.Diagnosis = diagnose(page.Delivery)
	r.live = page.Status == wire.DeliveryPending || page.Status == wire.DeliveryRetrying
	return show(r, "delivery", page)
}

func (d *dashboard) replay(r *request) error {
	v, err := d.Deliveries.Replay(r.Context(), r.Who, r.ID())
	return r.finish(err, "/deliveries/"+v.ID, "replayed")
}

func (d *dashboard) events(r *request) error {
	list, err := d.Events.List(r.Context(), r.Who, wire.EventFilter{Account: r.form.Get("account"), Page: r.page()})
	if err != nil {
		return err
	}
	r.live = true
	return show(r, "events", list)
}

func (d *dashboard) event(r *request) error {
	e, err := d.Deliveries.OfEvent(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	r.live = unfinished(e.Deliveries)
	return show(r, "event", e)
}

func unfinished(deliveries []wire.Delivery) bool {
	return slices.ContainsFunc(deliveries, func(d wire.Delivery) bool { return !d.NextAttemptAt.IsZero() })
}
