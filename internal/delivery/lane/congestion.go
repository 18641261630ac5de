package lane

import (
	"time"

	"github.com/ringback-dev/ringback/internal/sender"
)

const (
	firstWindow = 8
	maxWindow   = 256
	// A window grows no further than would carry an attempt in this time at the
	// receiver's best speed. More would only add connections that wait for the CPU.
	perAttempt = 25 * time.Microsecond
	// fastestFor is how long that best speed is believed.
	fastestFor = 10 * time.Second
	// hangsAfter is the least time without an answer after which a lane counts as hanging.
	hangsAfter = time.Second

	// After so many failures in a row, a lane tries one delivery at a time and
	// waits in between, for a twentieth of the time it has been failing. A short
	// outage thus costs little delay, and a long one few attempts.
	backOffAfter   = 20
	backOffDivisor = 20
	maxBackOff     = time.Minute
)

// congestion is what a lane has learnt of its receiver's speed and failures.
type congestion struct {
	// window is how many attempts may be under way.
	window int
	// tried says that an attempt has ended, and timedOut that the last one did so in silence.
	tried, timedOut bool
	lastTook        time.Duration
	// silentSince is when the wait for an answer began.
	silentSince time.Time

	fastest   time.Duration
	fastestAt time.Time

	failures     int
	failingSince time.Time
	backOffUntil time.Time
}

// observe takes in an attempt's end. windowWasFull says that the window kept other work waiting.
func (c *congestion) observe(result sender.Result, now time.Time, took time.Duration, windowWasFull bool) {
	c.tried = true
	c.timedOut = result.TimedOut
	c.lastTook = took
	if !result.TimedOut {
		c.silentSince = now
	}
	if result.Class == sender.Delivered {
		c.observeSuccess(now, took, windowWasFull)
		return
	}
	if result.Class == sender.SlowDown {
		c.window = max(c.window/2, 1)
	}
	c.failures++
	if c.failures == 1 {
		c.failingSince = now
	}
	if c.backingOff() {
		c.window = 1
		c.backOffUntil = now.Add(min(now.Sub(c.failingSince)/backOffDivisor, maxBackOff))
	}
}

func (c *congestion) observeSuccess(now time.Time, took time.Duration, windowWasFull bool) {
	c.endBackOff()
	if took < c.fastest || now.Sub(c.fastestAt) > fastestFor {
		c.fastest = took
		c.fastestAt = now
	}
	if windowWasFull {
		c.window++
	}
	useful := max(int(c.fastest/perAttempt), 2*firstWindow)
	c.window = min(c.window, useful, maxWindow)
}

func (c *congestion) backingOff() bool { return c.failures >= backOffAfter }

func (c *congestion) endBackOff() {
	c.failures = 0
	c.backOffUntil = time.Time{}
}
