package delivery

import (
	"cmp"
	"fmt"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// scopeOf names the accounts that a failure may change or raise an alert in, and those
// of retries, which a replay on another node reads and then writes. It leaves first attempts alone.
func scopeOf(tasks []*task) (scope store.Scope) {
	for _, t := range tasks {
		if t.outcome.Status != wire.DeliverySucceeded || t.Due != store.InLine {
			scope.Accounts = append(scope.Accounts, t.Account)
		}
		if t.outcome.Status == wire.DeliveryAbandoned {
			scope.Accounts = append(scope.Accounts, wire.OperatorAccount)
		}
	}
	return scope
}

// recordOutcomes stores how far the deliveries have come.
func (s *Service) recordOutcomes(tx *store.Tx, tasks []*task) {
	s.count(tx, tasks)
	for _, t := range tasks {
		if t.skipped.reason != notSkipped {
			tx.SkipDelivery(t.skipped.row(t.Event))
			continue
		}
		outcome := t.outcome
		outcome.EndedAt = tx.Now() // it is stored for an outcome without an attempt, which always ends its delivery
		tx.Record(outcome)
	}
}

// recordAll stores outcomes with all that follows from them.
func (s *Service) recordAll(tx *store.Tx, tasks []*task) error {
	s.recordOutcomes(tx, tasks)
	// An endpoint with a success among these is not failing, whatever else they hold.
	answered := map[int64]bool{}
	for _, t := range tasks {
		if t.outcome.Status == wire.DeliverySucceeded && t.Lane > 0 && !answered[t.Lane] {
			answered[t.Lane] = true
			tx.ClearFailing(t.Lane)
		}
	}
	for _, t := range tasks {
		failed := t.outcome.Attempt.Number > 0 && t.outcome.Status != wire.DeliverySucceeded
		if !failed && !t.filterUnfinished {
			continue
		}
		if failed && t.Lane > 0 && (t.gone || !answered[t.Lane]) {
			if err := s.noteFailure(tx, t); err != nil {
				return err
			}
		}
		// A customer who keeps replaying to a receiver that fails must not be able to bury the operator in alerts.
		replayedOften := t.outcome.Attempt.Number-t.outcome.Failures >= store.KeptAttempts
		if t.outcome.Status == wire.DeliveryAbandoned && !replayedOften {
			if err := s.alertAbandoned(tx, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteFailure disables an endpoint that is gone, or has done nothing but fail for too long.
func (s *Service) noteFailure(tx *store.Tx, t *task) error {
	row, ok := tx.Endpoint(t.Lane)
	if !ok {
		return nil
	}
	if row.FailingSince == 0 {
		row.FailingSince = tx.Now()
		tx.PutEndpoint(row)
	}
	why := "the receiver answered 410 Gone"
	if !t.gone {
		if tx.Now().Sub(row.FailingSince) < s.DisableAfter {
			return nil
		}
		why = "every attempt has failed since " + row.FailingSince.Wire().String()
	}
	r, err := s.holdEndpoint(tx, t.Lane)
	if r == nil || r.set.DisabledReason != "" || r.set.URL != t.to.url.Raw() {
		return err
	}
	r.set.DisabledReason = why
	if err := s.save(tx, r); err != nil {
		return err
	}
	return s.Alert(tx, wire.AlertEndpointDisabled, wire.Alert{Account: t.Account, Endpoint: row.String(), URL: t.to.url.String(), Message: why})
}

func (s *Service) alertAbandoned(tx *store.Tx, t *task) error {
	last := t.outcome.Attempt
	alert := wire.Alert{
		Account: t.Account, Delivery: t.ID().String(), Event: t.event.String(), URL: t.to.url.String(),
		Message: fmt.Sprintf("abandoned at attempt %d: %s", last.Number, cmp.Or(last.Error, fmt.Sprint("the receiver answered ", last.StatusCode))),
	}
	if t.filterUnfinished {
		alert.Message = t.outcome.Note
	}
	if t.endpoint != nil {
		alert.Endpoint = t.endpoint.id.String()
	}
	return s.Alert(tx, wire.AlertDeliveryAbandoned, alert)
}
