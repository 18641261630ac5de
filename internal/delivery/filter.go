package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/endpoint/filter"
)

// A filter never runs inside the writer. Where it cannot be run quickly ahead of the write, as for
// every event of a job, the delivery is stored unfiltered and its lane runs the filter before its turn.

// filterRun is a lane's filter at work on one delivery.
type filterRun struct {
	task   *task
	began  time.Time
	cancel context.CancelFunc
}

// filterIsSlow reports that the lane's filter keeps its deliveries waiting in memory, as a receiver that hangs would.
func (l *lane) filterIsSlow(now time.Time) bool {
	if l.filtering != nil && now.Sub(l.filtering.began) > patience {
		return true
	}
	return l.filterTook > patience && l.endpoint != nil && l.endpoint.filter != ""
}

// startFilter runs the filter on the first delivery that waits for it, unless it is running already.
func (d *dispatcher) startFilter(l *lane, now time.Time) {
	if l.unfiltered == 0 || l.filtering != nil || l.closed != "" {
		return
	}
	first := slices.IndexFunc(l.inLine, func(t *task) bool { return t.awaitsFilter })
	if first < 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.filtering = &filterRun{task: l.inLine[first], began: now, cancel: cancel}
	d.busy.Add(1)
	go d.filter(ctx, l, l.filtering)
}

func (l *lane) stopFilter() {
	if l.filtering != nil {
		l.filtering.cancel()
	}
}

func (d *dispatcher) filter(ctx context.Context, l *lane, run *filterRun) {
	defer d.busy.Done()
	defer run.cancel()
	t := run.task
	result := d.s.filters.Run(ctx, t.Account, t.endpoint.filter, filter.NewEvent(t.Type, t.event.Subject, t.event.Data))

	d.mu.Lock()
	defer d.unlock()
	now := d.clock.Now()
	l.filtering = nil
	// A run is canceled when the lane lets go of its delivery, which is then filtered when it is next read.
	if ctx.Err() == nil {
		l.filterTook = now.Sub(run.began)
		d.applyFilter(l, t, result)
	}
	d.pump(l, now)
}

func (d *dispatcher) applyFilter(l *lane, t *task, result filter.Result) {
	l.endFilterWait(t)
	if result.Verdict == filter.Passed {
		return
	}
	if result.Verdict == filter.Unfinished {
		// A replay sends it as it is, since the filter would come to the same end.
		t.Unfiltered, t.filterUnfinished = false, true
		t.abandon("not sent: the filter could not be finished: " + result.Reason + "; a replay sends it unfiltered")
	} else {
		t.skip(skipOf(t.Lane, result))
	}
	l.remove(&l.inLine, slices.Index(l.inLine, t))
	d.busy.Add(1)
	d.recorder.add(t, false)
}

// endFilterWait notes that a delivery waits for the filter no longer, and stops a run that is under way on it.
func (l *lane) endFilterWait(t *task) {
	if !t.awaitsFilter {
		return
	}
	t.awaitsFilter = false
	l.unfiltered--
	if l.filtering != nil && l.filtering.task == t {
		l.stopFilter()
	}
}
