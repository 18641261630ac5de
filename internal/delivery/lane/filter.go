package lane

import (
	"context"
	"slices"
	"time"

	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/store"
)

// A filter never runs inside the writer. Where it cannot be run quickly ahead of the write, as for
// every event of a job, the delivery is stored unfiltered and its lane runs the filter before its turn.

// filterRun is a lane's filter at work on one task.
type filterRun struct {
	task   *Task
	began  time.Time
	cancel context.CancelFunc
}

// filterIsSlow reports that the lane's filter keeps its tasks waiting in memory, as a receiver that hangs would.
func (l *lane) filterIsSlow(now time.Time) bool {
	if l.filtering != nil && now.Sub(l.filtering.began) > hangsAfter {
		return true
	}
	return l.filterTook > hangsAfter && l.settings != nil && l.settings.Filter != ""
}

// startFilter runs the filter on the first task that waits for it, unless it is running already.
func (s *Scheduler) startFilter(l *lane, now time.Time) {
	if l.unfiltered == 0 || l.filtering != nil || l.closed != "" {
		return
	}
	first := slices.IndexFunc(l.inLine, func(t *Task) bool { return t.awaitsFilter })
	if first < 0 {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	l.filtering = &filterRun{task: l.inLine[first], began: now, cancel: cancel}
	s.busy.Add(1)
	go s.runFilter(ctx, l, l.filtering)
}

func (l *lane) stopFilter() {
	if l.filtering != nil {
		l.filtering.cancel()
	}
}

func (s *Scheduler) runFilter(ctx context.Context, l *lane, run *filterRun) {
	defer s.busy.Done()
	defer run.cancel()
	result := s.backend.Filter(ctx, run.task)

	s.mu.Lock()
	defer s.unlock()
	now := s.options.Clock.Now()
	l.filtering = nil
	// A run is canceled when the lane unloads its task, which is then filtered when it is next read.
	if ctx.Err() == nil {
		l.filterTook = now.Sub(run.began)
		s.applyFilter(l, run.task, result)
	}
	s.advance(l, now)
}

func (s *Scheduler) applyFilter(l *lane, t *Task, result filter.Result) {
	l.endFilterWait(t)
	t.Filtered = result
	switch result.Verdict {
	case filter.Passed:
		return
	case filter.Unfinished:
		// A replay sends it as it is, since the filter would come to the same end.
		t.Delivery.Unfiltered = false
		t.abandon("not sent: the filter could not be finished: " + result.Reason + "; a replay sends it unfiltered")
	default:
		t.Outcome = store.Outcome{Position: t.Delivery.Position(), Progress: store.Progress{Due: store.Ended}}
	}
	l.dequeue(&l.inLine, slices.Index(l.inLine, t))
	s.recordUnsent(t)
}

// endFilterWait notes that a task waits for the filter no longer, and stops a run that is under way on it.
func (l *lane) endFilterWait(t *Task) {
	if !t.awaitsFilter {
		return
	}
	t.awaitsFilter = false
	l.unfiltered--
	if l.filtering != nil && l.filtering.task == t {
		l.stopFilter()
	}
}
