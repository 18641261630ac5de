package lane

import (
	"math/rand/v2"
	"time"

	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// Task is a delivery in a lane's memory, from when it is loaded until its outcome has committed.
type Task struct {
	sender.Message
	To sender.Destination
	// Settings is nil for a callback.
	Settings *Settings
	// Unsendable is why its stored callback cannot be read, if it cannot.
	Unsendable error

	// The scheduler sets these before it has the task recorded.
	Outcome store.Outcome
	// Filtered is what the endpoint's filter made of the event, if the lane has run it.
	Filtered filter.Result
	// Gone says that the receiver has asked for no more, and TimedOut that it went silent.
	Gone, TimedOut bool

	lane *lane
	// The pools that its memory and its socket came from.
	memoryPool, socketPool health
	// sending is set while its attempt is under way, and awaitsFilter while it waits in line for the endpoint's filter.
	sending, awaitsFilter bool
	// blocksSubject says that it keeps later events of its subject waiting.
	blocksSubject bool
}

// Epoch is that of the node when the task's lane was made. Its outcome may be recorded under no other.
func (t *Task) Epoch() int64 { return t.lane.epoch }

// Skipped reports that the filter has refused the event or failed on it, so that the delivery leaves the log.
func (t *Task) Skipped() bool {
	return t.Filtered.Verdict == filter.Refused || t.Filtered.Verdict == filter.Failed
}

// seq is that of its event.
func (t *Task) seq() int64 { return t.Delivery.Event }

func (t *Task) size() int {
	const overhead = 600
	return overhead + len(t.Event.Data)
}

// conclude sets the outcome of an attempt by the contract's schedule.
func (t *Task) conclude(result sender.Result, began, now time.Time) {
	t.TimedOut = result.TimedOut
	t.Outcome = store.Outcome{
		Position:  t.Delivery.Position(),
		SealedURL: t.To.SealedAddress(),
		Progress:  store.Progress{Status: wire.DeliverySucceeded, Due: store.Ended},
		Attempt: store.Attempt{
			Number:     t.Delivery.Last.Number + 1,
			At:         store.Instant(began.UnixNano()),
			Duration:   now.Sub(began),
			StatusCode: int64(result.Detail.StatusCode),
			Error:      result.Detail.Error,
			Response:   result.Detail.Response,
		},
	}
	if result.Class == sender.Delivered {
		return
	}
	retry := t.Contract.Retry
	t.Outcome.Failures = t.Delivery.Failures + 1
	t.Gone = result.Class == sender.Gone && retry.GoneDisables
	delay, again := retry.Delay(int(t.Outcome.Failures), rand.Float64())
	if !again || t.Gone {
		t.Outcome.Status = wire.DeliveryAbandoned
		return
	}
	// A receiver's wish only ever postpones, or it could spend all its attempts in seconds.
	asked := max(result.RetryAfter, result.RetryAt.Sub(now))
	delay = max(delay, min(asked, retry.MaxRetryAfter))
	t.Outcome.Status = wire.DeliveryRetrying
	t.Outcome.Due = store.At(now.Add(delay))
}

// abandon ends a delivery without an attempt.
func (t *Task) abandon(why string) {
	t.Outcome = store.Outcome{
		Position: t.Delivery.Position(),
		Progress: store.Progress{
			Status:     wire.DeliveryAbandoned,
			Due:        store.Ended,
			Failures:   t.Delivery.Failures,
			Note:       why,
			Unfiltered: t.Delivery.Unfiltered,
		},
	}
}
