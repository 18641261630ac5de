package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/delivery/lane"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

const (
	// recordAgainAfter is the wait before outcomes that the database has refused are written again.
	recordAgainAfter = time.Second
	// wholeTries is how often an outcome that the database refuses is tried again with all that follows from it.
	wholeTries = 3
)

// recorder writes outcomes. While the database refuses them their lanes keep them loaded, and so repeat nothing.
type recorder struct {
	*Service
	// refusals counts, for a task, the writes of its outcome alone that have failed.
	refusals map[*lane.Task]int
}

// recordUntil writes outcomes until the scheduler has drained.
func (s *Service) recordUntil(ctx context.Context, drained <-chan struct{}) error {
	r := recorder{Service: s, refusals: map[*lane.Task]int{}}
	var setAside []*lane.Task
	var again <-chan time.Time // nil while none are set aside
	for {
		var tasks []*lane.Task
		select {
		case <-s.outcomes.arrived:
			tasks = s.outcomes.take()
		case <-again:
			tasks = setAside
			setAside = nil
			again = nil
		case <-drained:
			return nil
		}
		if len(tasks) == 0 {
			continue
		}
		refused, err := r.recordSome(ctx, tasks)
		setAside = append(setAside, refused...)
		if len(setAside) == 0 {
			clear(r.refusals)
		}
		if len(refused) == 0 {
			continue
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%d deliveries were not recorded and will be sent again: %w", len(setAside), err)
		}
		if again == nil {
			s.Log.Error("outcomes could not be recorded and will be tried again", "error", err)
			again = time.After(recordAgainAfter)
		}
	}
}

// recordSome halves a write that fails, so that one outcome which cannot be written blocks no other.
func (r recorder) recordSome(ctx context.Context, tasks []*lane.Task) (refused []*lane.Task, err error) {
	err = r.write(tasks, r.recordAll)
	if err == nil {
		return nil, nil
	}
	if r.Store.Check(ctx) != nil {
		return tasks, err // the fault is the database's, and none of theirs
	}
	if len(tasks) == 1 {
		return r.recordBare(tasks, err)
	}
	half := len(tasks) / 2
	first, firstErr := r.recordSome(ctx, tasks[:half])
	second, secondErr := r.recordSome(ctx, tasks[half:])
	return slices.Concat(first, second), cmp.Or(firstErr, secondErr)
}

// recordBare writes an outcome without the alert or the change to its endpoint that should follow from it.
func (r recorder) recordBare(only []*lane.Task, cause error) (refused []*lane.Task, err error) {
	t := only[0]
	if errors.Is(cause, problem.ErrUnavailable) && r.refusals[t] < wholeTries {
		r.refusals[t]++ // the fault may pass, and then nothing need be left out
		return only, cause
	}
	err = r.write(only, func(tx *store.Tx, tasks []*lane.Task) error {
		r.recordOutcomes(tx, tasks)
		return nil
	})
	if err != nil {
		return only, err
	}
	r.Log.Error("an outcome was recorded, but not what follows from it", "account", t.Delivery.Account, "delivery", t.Delivery.ID().String(), "error", cause)
	return nil, nil
}

func (r recorder) write(tasks []*lane.Task, record func(*store.Tx, []*lane.Task) error) error {
	return r.Store.Write(scopeOf(tasks), func(tx *store.Tx) error {
		// A hook, so that the lanes hear of it before any later write's replay.
		tx.OnCommit(func() { r.Lanes.Recorded(tasks) })
		// What was attempted before the node lost its lease is its successor's to record.
		own := slices.DeleteFunc(slices.Clone(tasks), func(t *lane.Task) bool { return t.Epoch() != tx.Epoch() })
		return record(tx, own)
	})
}
