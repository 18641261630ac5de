package problem

import "time"

// Lifetime returns a field of seconds that may be left out, and refuses one that is out of bounds. most is a number of days.
func Lifetime(field string, seconds *int64, byDefault, most time.Duration) (time.Duration, error) {
	switch {
	case seconds == nil:
		return byDefault, nil
	case *seconds < 1 || *seconds > int64(most.Seconds()):
		return 0, Invalid(field, "must be from 1 to %.0f seconds, which is %.0f days", most.Seconds(), most.Hours()/24)
	}
	return time.Duration(*seconds) * time.Second, nil
}
