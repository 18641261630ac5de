package webhook

import (
	"net/http"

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
	result.RetryAfter, result.RetryAt = egress.ParseRetryAfter(a.RetryAfter)
	return result
}
