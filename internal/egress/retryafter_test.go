package egress

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestADownloadWaitsAsRetryAfterAsksInEitherForm(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for header, want := range map[string]time.Duration{
			"":                 0,
			"soon":             0,
			"-5":               0,
			"7":                7 * time.Second,
			date(time.Minute):  time.Minute,
			date(-time.Minute): 0,
		} {
			resp := &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {header}}}
			got, ok := MayPass(refusalOf(resp, &URL{}))
			if !ok || got != want {
				t.Errorf("%q: got %s and %t, want %s", header, got, ok, want)
			}
		}
	})
}
