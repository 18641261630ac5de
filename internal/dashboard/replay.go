package dashboard

import (
	"time"

	"github.com/ringback-dev/ringback/wire"
)

// replayPage counts what a bulk replay or a recovery would send, before it does.
type replayPage struct {
	filterChoices
	// Endpoint is set for a recovery.
	Endpoint *wire.Endpoint
	// Counted is nil until the form has been sent, since counting takes as long as the span is full.
	Counted *wire.Replay
	// Until ends the span when it was counted, so that later failures do not slip in unseen.
	Until wire.Time
}

// count fills the page in from a dry run, if the form has a start.
func (p *replayPage) count(r *request, dryRun func(wire.Span) (wire.Replay, error)) error {
	now := r.d.Stats.Now()
	if !r.form.values.Has("since") {
		since := now.Add(-24 * time.Hour)
		if p.Endpoint != nil && !p.Endpoint.FailingSince.IsZero() && p.Endpoint.FailingSince.Before(since) {
			since = p.Endpoint.FailingSince.Add(-time.Hour)
		}
		r.form.suggest("since", since.Format(minuteLayout))
		return nil
	}
	span := r.form.span()
	if span.Until.IsZero() {
		span.Until = wire.At(now.Add(time.Millisecond))
	}
	if r.form.unreadable != nil {
		return r.form.keepProblem(r.form.unreadable)
	}
	counted, err := dryRun(span)
	if err == nil {
		p.Counted = &counted
		p.Until = span.Until
	}
	return r.form.keepProblem(err)
}

func (d *dashboard) bulkReplayForm(r *request) (err error) {
	var page replayPage
	page.filterChoices, err = d.filterChoices(r)
	if err != nil {
		return err
	}
	err = page.count(r, func(span wire.Span) (wire.Replay, error) {
		b := wire.BulkReplay{DeliveryFilter: r.form.deliveryFilter(), DryRun: true}
		b.Span = span
		return d.Deliveries.ReplayAll(r.Context(), r.Who, b, "")
	})
	if err != nil {
		return err
	}
	return show(r, "replay", page)
}

func (d *dashboard) bulkReplay(r *request) error {
	b := wire.BulkReplay{DeliveryFilter: r.form.deliveryFilter()}
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	return r.watchReplay(d.Deliveries.ReplayAll(r.Context(), r.Who, b, r.form.once()))
}

func (d *dashboard) recoveryForm(r *request) error {
	e, err := d.Endpoints.Get(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	page := replayPage{Endpoint: &e}
	err = page.count(r, func(span wire.Span) (wire.Replay, error) {
		return d.Deliveries.Recover(r.Context(), r.Who, e.ID, wire.Recovery{Span: span, DryRun: true}, "")
	})
	if err != nil {
		return err
	}
	return show(r, "replay", page)
}

func (d *dashboard) recoverEndpoint(r *request) error {
	recovery := wire.Recovery{Span: r.form.span()}
	if r.form.unreadable != nil {
		return r.form.unreadable
	}
	return r.watchReplay(d.Deliveries.Recover(r.Context(), r.Who, r.ID(), recovery, r.form.once()))
}

func (r *request) watchReplay(started wire.Replay, err error) error {
	if err != nil {
		return err
	}
	return r.redirect("/replays/" + started.ID)
}

func (d *dashboard) replayProgress(r *request) error {
	progress, err := d.Deliveries.ReplayProgress(r.Context(), r.Who, r.ID())
	if err != nil {
		return err
	}
	r.live = !progress.Finished
	return show(r, "progress", progress)
}
