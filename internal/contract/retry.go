package contract

import (
	"github.com/xhit/go-str2duration/v2"

	"errors"
	"fmt"
	"time"
)

// maxDuration keeps a delay, with its jitter, far from overflowing.
const maxDuration = 365 * 24 * time.Hour

// Retry is a contract's schedule.
type Retry struct {
	Delays        []time.Duration // after each failure; there is one attempt more than delays
	Jitter        [2]float64      // the least and the greatest share added to a delay
	MaxRetryAfter time.Duration   // 0: Retry-After is ignored
	GoneDisables  bool            // 410 disables the endpoint
}

// Delay returns the wait after so many failures, counted from 1, for a random
// number in [0, 1). It returns false when the delivery is to be abandoned.
func (r Retry) Delay(failures int, random float64) (time.Duration, bool) {
	if failures < 1 || failures > len(r.Delays) {
		return 0, false
	}
	delay := r.Delays[failures-1]
	share := r.Jitter[0] + (r.Jitter[1]-r.Jitter[0])*random
	return delay + time.Duration(float64(delay)*share), true
}

func compileRetry(s retrySpec) (Retry, error) {
	r := Retry{MaxRetryAfter: time.Duration(s.MaxRetryAfter), GoneDisables: s.GoneDisables}
	for _, d := range s.Delays {
		r.Delays = append(r.Delays, time.Duration(d))
	}
	if j := s.Jitter; len(j) != 2 || j[0] < -1 || j[0] > j[1] || j[1] > 1 {
		return r, errors.New("retry.jitter: must be two numbers from -1 to 1, the lesser first, such as [-0.1, 0.1]")
	}
	r.Jitter = [2]float64(s.Jitter)
	return r, nil
}

// duration is a [time.Duration] written as text.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := str2duration.ParseDuration(string(text))
	if err != nil || parsed < 0 || parsed > maxDuration {
		return valueError(fmt.Sprintf(`%q is not a duration from "0s" to "365d"; the units are ms, s, m, h and d, as in "1h30m"`, text))
	}
	*d = duration(parsed)
	return nil
}
