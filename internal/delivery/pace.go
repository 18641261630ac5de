package delivery

import (
	"net/http"
	"time"

	"github.com/ringback-dev/ringback/internal/egress"
)

const (
	firstWindow = 8
	maxWindow   = 256
	// A window grows no further than would carry a request in this time at the
	// receiver's best speed. More would only add connections that wait for the CPU.
	perRequest = 25 * time.Microsecond
	// bestFor is how long that best speed is believed.
	bestFor = 10 * time.Second
	// patience is the least time without an answer after which a lane counts as hanging.
	patience = time.Second

	// After so many failures in a row, a lane tries one delivery at a time and
	// rests in between, for a twentieth of the time it has been failing. A short
	// outage thus costs little delay, and a long one few attempts.
	backOffAfter = 20
	restShare    = 20
	maxRest      = time.Minute
)

// pace is what a lane has learnt of its receiver.
type pace struct {
	// window is how many requests may be under way.
	window int
	// tried says that an attempt has ended, and hung that the last one timed out.
	tried, hung bool
	// took is the last attempt's time, and heard when the wait for an answer began.
	took  time.Duration
	heard time.Time

	best   time.Duration
	bestAt time.Time

	failures     int
	failingSince time.Time
	restUntil    time.Time
}

// learn takes in an attempt's end. busy says that the window held other work back.
func (p *pace) learn(a egress.Answer, now time.Time, took time.Duration, busy bool) {
	p.tried, p.hung, p.took = true, a.TimedOut, took
	if !a.TimedOut {
		p.heard = now
	}
	if succeeded(a) {
		p.failures, p.restUntil = 0, time.Time{}
		if took < p.best || now.Sub(p.bestAt) > bestFor {
			p.best, p.bestAt = took, now
		}
		if busy {
			p.window++
		}
		p.window = min(p.window, max(int(p.best/perRequest), 2*firstWindow), maxWindow)
		return
	}
	if a.TimedOut || a.Status == http.StatusTooManyRequests || a.Status >= http.StatusInternalServerError {
		p.window = max(p.window/2, 1)
	}
	if p.failures++; p.failures == 1 {
		p.failingSince = now
	}
	if p.backingOff() {
		p.window = 1
		p.restUntil = now.Add(min(now.Sub(p.failingSince)/restShare, maxRest))
	}
}

func (p *pace) backingOff() bool { return p.failures >= backOffAfter }

// forgive ends a back-off, when someone has acted on its cause.
func (p *pace) forgive() { p.failures, p.restUntil = 0, time.Time{} }

func succeeded(a egress.Answer) bool { return a.Status/100 == 2 }
