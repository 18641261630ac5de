package webhook

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/sender"
)

// classify says what an HTTP answer, or the lack of one, means to the scheduler.
func classify(a egress.Answer) sender.Result {
	result := sender.Result{
		TimedOut: a.TimedOut,
		Detail:   sender.Detail{StatusCode: a.Status, Error: a.Error, Response: a.Excerpt},
	}
	switch {
	case a.Status/100 == 2:
		result.Class = sender.Delivered
	case a.Status == http.StatusGone:
		result.Class = sender.Gone
	case a.TimedOut, a.Status == http.StatusTooManyRequests, a.Status >= http.StatusInternalServerError:
		result.Class = sender.SlowDown
	default:
		result.Class = sender.Retry
	}
	result.RetryAfter, result.RetryAt = parseRetryAfter(a.RetryAfter)
	return result
}

// parseRetryAfter reads the header's two forms, seconds and a date. Anything else is no wait.
func parseRetryAfter(header string) (time.Duration, time.Time) {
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
