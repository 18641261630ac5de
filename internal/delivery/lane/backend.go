package lane

import (
	"context"

	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/store"
)

// Backend is all that the scheduler reads and records through. It sends through each task's own destination.
type Backend interface {
	// Read finds a lane's deliveries in the database.
	Read(ctx context.Context, r ReadRequest) (Contents, error)
	// Filter runs the filter of a task's endpoint, until ctx ends.
	Filter(ctx context.Context, t *Task) filter.Result
	// Record takes a task that has its outcome. It must not block, and calls [Scheduler.Recorded] once that has committed.
	Record(t *Task)
}

// Settings are what the scheduler needs of an endpoint.
type Settings struct {
	Ordered, Paused bool
	// Limiter is nil if there is no rate limit.
	Limiter *rate.Limiter
	// Filter is "" if there is none.
	Filter string
}

// ReadRequest asks for the next deliveries of a lane, other than those that it has loaded.
type ReadRequest struct {
	store.LaneRead
	// InLine and Retries are the most to read of each kind.
	InLine, Retries int
	// DueBy is the latest time of a retry to read.
	DueBy store.Instant
}

// Contents is what a read has found.
type Contents struct {
	// Settings is nil for callbacks, and for an endpoint that has been deleted.
	Settings *Settings
	// Closed says why the lane's deliveries are abandoned unsent, or is "".
	Closed string

	InLine, Retries []*Task
	// MoreInLine says that the read ended at its limit.
	MoreInLine bool
	// NextRetry is the time of the first retry that was not read, or [Overdue], or 0 if there is none.
	NextRetry store.Instant
}

// Paused reports whether the lane must wait, in which case the read has no tasks.
// A closed lane never waits, since it has its deliveries to abandon.
func (c Contents) Paused() bool { return c.Settings != nil && c.Settings.Paused && c.Closed == "" }

// Overdue is a time that has a lane look for its retries at once.
const Overdue store.Instant = 1
