package store

import "testing"

func TestTheNumberOfReadersFollowsTheURLAndNotTheCores(t *testing.T) {
	for query, want := range map[string]int32{"": readConnections, "?pool_max_conns=2": readConnections, "?pool_max_conns=40": 40} {
		config, err := parsePostgres("postgres://127.0.0.1/a" + query)
		if err != nil || config.MaxConns != want {
			t.Errorf("%q gives %d readers (%v), want %d", query, config.MaxConns, err, want)
		}
	}
}
