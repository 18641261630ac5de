package postgres

import (
	"testing"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

func TestTheNumberOfReadersFollowsTheURLAndNotTheCores(t *testing.T) {
	for query, want := range map[string]int32{"": driver.ReadConnections, "?pool_max_conns=2": driver.ReadConnections, "?pool_max_conns=40": 40} {
		config, err := parseURL("postgres://127.0.0.1/a" + query)
		if err != nil || config.MaxConns != want {
			t.Errorf("%q gives %d readers (%v), want %d", query, config.MaxConns, err, want)
		}
	}
}
