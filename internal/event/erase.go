package event

import (
	"context"
	"math"

	"github.com/ringback-dev/ringback/internal/store"
)

// EraseJob deletes a job's events and their deliveries, also those that wait to be sent.
func (s *Service) EraseJob(ctx context.Context, tx *store.Tx, job store.ID) error {
	page, err := tx.Read.Deliveries(ctx, store.DeliveryFilter{Job: job}, store.Window{Limit: math.MaxInt})
	if err != nil {
		return err
	}
	lanes := map[store.LaneID]string{}
	for _, d := range page.Rows {
		if d.Due != store.Ended {
			lanes[d.Lane] = d.Account
		}
	}
	tx.NotifyLanes(lanes)
	events, err := tx.Read.EventsOfJob(ctx, job)
	tx.DeleteEvents(events)
	tx.Signal(store.DataErased)
	return err
}
