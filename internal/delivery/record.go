package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// recorder gathers outcomes, so that all which arrive during one commit are one write of the next.
type recorder struct {
	mu              sync.Mutex
	tasks, timedOut []*task
	arrived         chan struct{}
}

// Thousands of requests that began together time out together. Their outcomes
// are in no hurry, and go a few to a write, so as not to hold up other writes.
const timeoutsPerWrite = 8

func (r *recorder) add(t *task, timedOut bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.tasks)+len(r.timedOut) == 0 {
		r.announce()
	}
	if timedOut {
		r.timedOut = append(r.timedOut, t)
	} else {
		r.tasks = append(r.tasks, t)
	}
}

func (r *recorder) take() []*task {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Their share grows with the others, or a busy server would never catch up with them.
	n := min(len(r.timedOut), max(timeoutsPerWrite, len(r.tasks)))
	tasks := append(r.tasks, r.timedOut[:n]...) //nolint:gocritic // r.tasks is given up
	clear(r.timedOut[:n])
	if r.tasks, r.timedOut = nil, r.timedOut[n:]; len(r.timedOut) > 0 {
		r.announce()
	}
	return tasks
}

func (r *recorder) announce() {
	select {
	case r.arrived <- struct{}{}:
	default:
	}
}

// record writes outcomes until the dispatcher has drained. While the database
// refuses them their lanes keep them in hand, and so repeat nothing.
func (d *dispatcher) record(ctx context.Context, drained <-chan struct{}) error {
	for {
		select {
		case <-d.recorder.arrived:
		case <-drained:
			return nil
		}
		tasks := d.recorder.take()
		for len(tasks) > 0 {
			err := d.s.Store.Write(scopeOf(tasks), func(tx *store.Tx) error {
				// A hook, so that the lanes hear of it before any later write's replay.
				tx.OnCommit(func() { d.recorded(tasks) })
				// What was attempted before the node lost its place is its successor's to record.
				return d.s.recordAll(tx, slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.lane.epoch != tx.Epoch() }))
			})
			if err == nil {
				break
			}
			if ctx.Err() != nil {
				return fmt.Errorf("%d deliveries were not recorded and will be sent again: %w", len(tasks), err)
			}
			d.s.Log.Error("outcomes could not be recorded and will be tried again", "error", err)
			time.Sleep(time.Second)
		}
		d.busy.Add(-len(tasks))
	}
}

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

func (s *Service) recordAll(tx *store.Tx, tasks []*task) error {
	s.count(tx, tasks)
	// An endpoint with a success among these is not failing, whatever else they hold.
	answered := map[int64]bool{}
	for _, t := range tasks {
		tx.Record(t.outcome)
		if t.outcome.Status == wire.DeliverySucceeded && t.Lane > 0 && !answered[t.Lane] {
			answered[t.Lane] = true
			tx.ClearFailing(t.Lane)
		}
	}
	for _, t := range tasks {
		if t.outcome.Status == wire.DeliverySucceeded || t.outcome.Attempt.Number == 0 {
			continue
		}
		if t.Lane > 0 && (t.gone || !answered[t.Lane]) {
			if err := s.noteFailure(tx, t); err != nil {
				return err
			}
		}
		if t.outcome.Status == wire.DeliveryAbandoned {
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
	return s.Alert(tx, wire.AlertEndpointDisabled, wire.Alert{Account: t.Account, Endpoint: row.String(), URL: t.to.shown, Message: why})
}

func (s *Service) alertAbandoned(tx *store.Tx, t *task) error {
	last := t.outcome.Attempt
	alert := wire.Alert{
		Account: t.Account, Delivery: t.ID().String(), Event: t.event.String(), URL: t.to.shown,
		Message: fmt.Sprintf("abandoned at attempt %d: %s", last.Number, cmp.Or(last.Error, fmt.Sprint("the receiver answered ", last.StatusCode))),
	}
	if t.endpoint != nil {
		alert.Endpoint = t.endpoint.id.String()
	}
	return s.Alert(tx, wire.AlertDeliveryAbandoned, alert)
}
