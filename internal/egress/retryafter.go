package egress

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// ParseRetryAfter reads the header's two forms, seconds and a date, and returns the one that it has.
// Anything else is no wait. A date is left for the caller to compare with its own clock.
func ParseRetryAfter(header string) (time.Duration, time.Time) {
	header = strings.TrimSpace(header)
	if header == "" {
		return 0, time.Time{}
	}
	date, err := http.ParseTime(header)
	if err == nil {
		return 0, date
	}
	seconds, _ := strconv.ParseUint(header, 10, 32) // too many digits give the largest value
	return time.Duration(seconds) * time.Second, time.Time{}
}
