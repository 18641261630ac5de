package servertest

import (
	"net/http"
	"strconv"
	"strings"
)

// Metric returns one series of the server's metrics, named as a scrape has it, or -1 if it is not there.
func (c Caller) Metric(series string) float64 {
	c.t.Helper()
	for line := range strings.Lines(string(c.Do("GET /metrics", "").Want(http.StatusOK).Body)) {
		if text, ok := strings.CutPrefix(strings.TrimSpace(line), series+" "); ok {
			value, err := strconv.ParseFloat(text, 64)
			if err != nil {
				c.t.Fatal(err)
			}
			return value
		}
	}
	return -1
}
