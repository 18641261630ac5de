package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/store"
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

// recordAgainAfter is the wait before outcomes that the database has refused are written again.
const recordAgainAfter = time.Second

// wholeTries is how often an outcome that the database refuses is tried again with all that follows from it.
const wholeTries = 3

// record writes outcomes until the dispatcher has drained. While the database
// refuses them their lanes keep them in hand, and so repeat nothing.
func (d *dispatcher) record(ctx context.Context, drained <-chan struct{}) error {
	var setAside []*task
	var again <-chan time.Time // nil while none are set aside
	for {
		var tasks []*task
		select {
		case <-d.recorder.arrived:
			tasks = d.recorder.take()
		case <-again:
			tasks, setAside, again = setAside, nil, nil
		case <-drained:
			return nil
		}
		if len(tasks) == 0 {
			continue
		}
		refused, err := d.recordSome(ctx, tasks)
		d.busy.Add(len(refused) - len(tasks))
		if len(refused) == 0 {
			continue
		}
		setAside = append(setAside, refused...)
		if ctx.Err() != nil {
			return fmt.Errorf("%d deliveries were not recorded and will be sent again: %w", len(setAside), err)
		}
		if again == nil {
			d.s.Log.Error("outcomes could not be recorded and will be tried again", "error", err)
			again = time.After(recordAgainAfter)
		}
	}
}

// recordSome writes what it can, so that one outcome which cannot be written holds up no other.
func (d *dispatcher) recordSome(ctx context.Context, tasks []*task) (refused []*task, err error) {
	err = d.write(tasks, d.s.recordAll)
	if err == nil {
		return nil, nil
	}
	if d.s.Store.Check(ctx) != nil {
		return tasks, err // the fault is the database's, and none of theirs
	}
	if len(tasks) == 1 {
		return d.recordBare(tasks, err)
	}
	half := len(tasks) / 2
	first, firstErr := d.recordSome(ctx, tasks[:half])
	second, secondErr := d.recordSome(ctx, tasks[half:])
	return slices.Concat(first, second), cmp.Or(firstErr, secondErr)
}

// recordBare writes an outcome without the alert or the change to its endpoint that should follow from it.
func (d *dispatcher) recordBare(only []*task, cause error) (refused []*task, err error) {
	if errors.Is(cause, problem.ErrUnavailable) && only[0].recordFailures < wholeTries {
		only[0].recordFailures++ // the fault may pass, and then nothing need be left out
		return only, cause
	}
	err = d.write(only, func(tx *store.Tx, tasks []*task) error {
		d.s.recordOutcomes(tx, tasks)
		return nil
	})
	if err != nil {
		return only, err
	}
	d.s.Log.Error("an outcome was recorded, but not what follows from it", "account", only[0].Account, "delivery", only[0].ID().String(), "error", cause)
	return nil, nil
}

func (d *dispatcher) write(tasks []*task, record func(*store.Tx, []*task) error) error {
	return d.s.Store.Write(scopeOf(tasks), func(tx *store.Tx) error {
		// A hook, so that the lanes hear of it before any later write's replay.
		tx.OnCommit(func() { d.recorded(tasks) })
		// What was attempted before the node lost its place is its successor's to record.
		own := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t.lane.epoch != tx.Epoch() })
		return record(tx, own)
	})
}
