package lane_test

import (
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/sender"
	"github.com/ringback-dev/ringback/wire"
)

const manySockets = 2048

// noSubjects is for so many events that need keep no order.
func noSubjects(n int) []string { return make([]string, n) }

// failsOnce answers the first attempt of one delivery with a result.
func failsOnce(failing int64, result sender.Result) func(int64) sender.Result {
	return func(seq int64) sender.Result {
		if seq != failing {
			return delivered(seq)
		}
		failing = 0
		return result
	}
}

func TestALaneThatKeepsUpReadsNothingAndEndsWhenIdle(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		for range 3 {
			r.publish("")
			w.pass(time.Second)
		}
		r.wantGot(1, 2, 3)
		if states := w.scheduler.States(); w.reads != 0 || len(states.Answering) != 0 {
			t.Errorf("it read %d times, and has the lanes %+v", w.reads, states)
		}
	})
}

func TestABacklogIsSentOnceEachInAWindowThatGrowsToItsLimit(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		r.takes = 100 * time.Millisecond
		r.publish(noSubjects(3000)...)
		if _, sending, _ := r.counts(); sending != 8 {
			t.Errorf("it began with %d attempts, want 8", sending)
		}
		w.pass(time.Minute)
		if attempts, _, most := r.counts(); attempts != 3000 || most != 256 {
			t.Errorf("it made %d attempts, at most %d at a time", attempts, most)
		}
		for seq := range int64(3000) {
			w.wantStatus(seq+1, wire.DeliverySucceeded)
		}
	})
}

func TestASubjectGoesOneAtATimeAndOthersPassIt(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		r.publish("x")
		r.publish("x")
		r.publish("y")
		r.wantGot(1, 3)
		w.pass(time.Second)
		r.wantGot(1, 3, 2)
	})
}

func TestOnlyAnOrderedLaneWaitsForARetry(t *testing.T) {
	for ordered, want := range map[bool][]int64{false: {1, 2, 1}, true: {1, 1, 2}} {
		inWorld(t, manySockets, func(w *world) {
			r := w.receiver()
			r.settings.Ordered = ordered
			r.answer = failsOnce(1, sender.Result{Class: sender.Retry})
			r.publish("x", "x")
			w.pass(time.Minute)
			r.wantGot(want...)
		})
	}
}

func TestAReceiverMayPostponeARetryOrEndIt(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		busy, gone := w.receiver(), w.receiver()
		busy.answer = failsOnce(1, sender.Result{Class: sender.SlowDown, RetryAfter: 10 * time.Minute})
		gone.answer = failsOnce(2, sender.Result{Class: sender.Gone})
		busy.publish("")
		gone.publish("")
		w.pass(10 * time.Minute)
		w.wantStatus(1, wire.DeliveryRetrying)
		w.pass(time.Second)
		w.wantStatus(1, wire.DeliverySucceeded)
		w.wantStatus(2, wire.DeliveryAbandoned)
	})
}

func TestAFailingLaneBacksOffUntilItsEndpointIsChanged(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		r.answer = func(int64) sender.Result { return sender.Result{Class: sender.SlowDown} }
		r.publish(noSubjects(1000)...)
		w.pass(time.Hour)
		failed, _, _ := r.counts()
		if failed > 300 || len(w.scheduler.States().Failing) != 1 {
			t.Fatalf("it made %d attempts in an hour", failed)
		}
		r.answer = delivered
		w.scheduler.Notify(cluster.Notice{Account: "a", Lane: r.lane})
		w.pass(time.Second)
		w.wantStatus(1000, wire.DeliverySucceeded)
	})
}

func TestARateLimitSpacesAttempts(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		r.settings.Limiter = rate.NewLimiter(2, 1)
		r.publish(noSubjects(100)...)
		w.pass(2250 * time.Millisecond)
		r.wantGot(1, 2, 3, 4, 5)
	})
}

func TestAPausedLaneSendsNothingUntilItIsNotified(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		r.settings.Paused = true
		r.publish("x", "x")
		w.pass(time.Hour)
		r.wantGot()
		r.settings.Paused = false
		w.scheduler.Notify(cluster.Notice{Account: "a", Lane: r.lane})
		w.pass(time.Second)
		r.wantGot(1, 2)
	})
}

func TestNothingPassesADeliveryThatWaitsForItsFilter(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		r.settings.Filter = "refused"
		r.publish("x", "refused", "y")
		r.wantGot()
		w.pass(time.Minute)
		r.wantGot(1, 3)
	})
}

func TestLanesThatHangLeaveSocketsForOneThatAnswers(t *testing.T) {
	inWorld(t, 8, func(w *world) {
		healthy := w.receiver()
		healthy.publish("")
		w.pass(time.Second)
		for range 100 {
			r := w.receiver()
			r.takes = 20 * time.Second
			r.answer = func(int64) sender.Result { return sender.Result{Class: sender.SlowDown, TimedOut: true} }
			r.publish(noSubjects(10)...)
		}
		w.pass(time.Minute)
		healthy.publish("")
		healthy.wantGot(1, 1002)
	})
}

func TestAPartitionIsReleasedOnlyAfterItsAttemptsAndResumesFromTheDatabase(t *testing.T) {
	inWorld(t, manySockets, func(w *world) {
		r := w.receiver()
		r.takes = time.Second
		r.publish("x", "x")
		if busy := w.own(false); busy != 1 {
			t.Errorf("%d partitions are busy during an attempt, want 1", busy)
		}
		w.pass(time.Minute)
		r.wantGot(1)
		if busy := w.own(false); busy != 0 {
			t.Errorf("%d partitions are busy after it", busy)
		}
		w.own(true)
		w.pass(time.Minute)
		r.wantGot(1, 2)
	})
}
