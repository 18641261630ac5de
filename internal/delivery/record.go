package delivery

import (
	"cmp"
	"fmt"

	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/event"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// scopeOf names the accounts that a failure may change or raise an alert in, and those
// of retries, which a replay on another node reads and then writes. It leaves first attempts alone.
func scopeOf(tasks []*lane.Task) (scope store.Scope) {
	for _, t := range tasks {
		if t.Outcome.Status != wire.DeliverySucceeded || t.Delivery.Due != store.InLine {
			scope.Accounts = append(scope.Accounts, t.Delivery.Account)
		}
		if t.Outcome.Status == wire.DeliveryAbandoned {
			scope.Accounts = append(scope.Accounts, wire.OperatorAccount)
		}
	}
	return scope
}

// recordOutcomes stores how far the deliveries have come.
func (s *Service) recordOutcomes(tx *store.Tx, tasks []*lane.Task) {
	tx.OnCommit(func() { s.count(tasks) })
	for _, t := range tasks {
		if t.Skipped() {
			tx.SkipDelivery(event.SkipRow(t.Delivery.Position(), t.Filtered))
			continue
		}
		outcome := t.Outcome
		outcome.EndedAt = tx.Now() // it is stored for an outcome without an attempt, which always ends its delivery
		tx.Record(outcome)
	}
}

// recordAll stores outcomes with all that follows from them.
func (s *Service) recordAll(tx *store.Tx, tasks []*lane.Task) error {
	s.recordOutcomes(tx, tasks)
	// An endpoint with a success among these is not failing, whatever its other outcomes are.
	answered := map[store.LaneID]bool{}
	for _, t := range tasks {
		id := t.Delivery.Lane
		if t.Outcome.Status == wire.DeliverySucceeded && id.IsEndpoint() && !answered[id] {
			answered[id] = true
			tx.ClearFailing(id)
		}
	}
	for _, t := range tasks {
		id := t.Delivery.Lane
		if attemptFailed(t) && id.IsEndpoint() && (t.Gone || !answered[id]) {
			if err := s.noteFailure(tx, t); err != nil {
				return err
			}
		}
		if needsAlert(t) {
			if err := s.alertAbandoned(tx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func attemptFailed(t *lane.Task) bool {
	return t.Outcome.Attempt.Number > 0 && t.Outcome.Status != wire.DeliverySucceeded
}

// needsAlert reports that a delivery was abandoned for a reason that nobody knows of yet.
func needsAlert(t *lane.Task) bool {
	unexpected := attemptFailed(t) || t.Filtered.Verdict == filter.Unfinished
	// A customer who keeps replaying to a receiver that fails must not be able to bury the operator in alerts.
	replayedOften := t.Outcome.Attempt.Number-t.Outcome.Failures >= store.KeptAttempts
	return t.Outcome.Status == wire.DeliveryAbandoned && unexpected && !replayedOften
}

func (s *Service) noteFailure(tx *store.Tx, t *lane.Task) error {
	why, err := s.Endpoints.NoteFailure(tx, endpoint.Failure{Lane: t.Delivery.Lane, Address: t.To.Address(), Gone: t.Gone})
	if why == "" || err != nil {
		return err
	}
	return s.Events.Alert(tx, wire.AlertEndpointDisabled, wire.Alert{
		Account:  t.Delivery.Account,
		Endpoint: store.EndpointID(t.Delivery.Lane).String(),
		URL:      t.To.String(),
		Message:  why,
	})
}

func (s *Service) alertAbandoned(tx *store.Tx, t *lane.Task) error {
	alert := wire.Alert{
		Account:  t.Delivery.Account,
		Delivery: t.Delivery.ID().String(),
		Event:    t.Event.String(),
		URL:      t.To.String(),
		Message:  t.Outcome.Note,
	}
	if attemptFailed(t) {
		last := t.Outcome.Attempt
		cause := cmp.Or(last.Error, fmt.Sprint("the receiver answered ", last.StatusCode))
		alert.Message = fmt.Sprintf("abandoned at attempt %d: %s", last.Number, cause)
	}
	if t.Delivery.Lane.IsEndpoint() {
		alert.Endpoint = store.EndpointID(t.Delivery.Lane).String()
	}
	return s.Events.Alert(tx, wire.AlertDeliveryAbandoned, alert)
}
