package store

import (
	"context"
	"maps"
	"slices"

	"github.com/ringback-dev/ringback/internal/store/driver"
)

// Endpoint is a row of endpoints.
type Endpoint struct {
	ID
	Account      string
	FailingSince Instant
	// Version is new at each change of Settings.
	Version  int64
	Settings []byte // sealed, since the URL and headers hold credentials too
}

// Lane returns the lane of the endpoint's deliveries.
func (e *Endpoint) Lane() LaneID { return EndpointLane(e.ID) }

// EndpointID returns the id of a lane's endpoint. Its salt is not random, so
// that the log can name an endpoint that has been deleted.
func EndpointID(lane LaneID) ID {
	return ID{int64(lane), int64(lane.Hash() >> (64 - saltBits))}
}

var endpoints = define("endpoints", 1, table[int64, Endpoint]{
	keyOf:   func(e *Endpoint) int64 { return e.Seq },
	scale:   scale[Endpoint]{func(e *Endpoint) int { return len(e.Settings) }, "octet_length(settings)"},
	lockRow: func(e *Endpoint) Scope { return Of(e.Account) },
	columns: func(e *Endpoint) []column {
		return []column{
			{"seq", &e.Seq}, {"salt", &e.Salt}, {"account", &e.Account}, {"failing_since", &e.FailingSince},
			{"settings", &e.Settings}, {"version", &e.Version},
		}
	},
})

// Endpoint returns the endpoint of a lane.
func (tx *Tx) Endpoint(lane LaneID) (Endpoint, bool) { return tx.endpoints.get(int64(lane)) }

// PutEndpoint adds or replaces an endpoint.
func (tx *Tx) PutEndpoint(e Endpoint) { tx.endpoints.put(e) }

// DeleteEndpoint removes an endpoint. Its deliveries stay in the log.
func (tx *Tx) DeleteEndpoint(id ID) { tx.endpoints.set(id.Seq, nil) }

// ClearFailing records that an endpoint has answered well, without loading it.
func (tx *Tx) ClearFailing(lane LaneID) {
	if tx.endpoints.known[int64(lane)] == nil {
		tx.recoveries.add(lane)
		return
	}
	e, ok := tx.Endpoint(lane)
	if ok && e.FailingSince != 0 {
		e.FailingSince = 0
		tx.endpoints.put(e)
	}
}

func clearFailing(c *connection, lanes []LaneID) error {
	return c.exec("UPDATE ringback.endpoints"+c.indexedBy("endpoints_failing")+"SET failing_since = 0 WHERE failing_since > 0 AND "+c.in("seq", "$1"), driver.ListOf(laneNumbers(lanes)))
}

// Endpoint returns an endpoint.
func (r Reader) Endpoint(ctx context.Context, id ID) (*Endpoint, error) {
	return endpoints.one(ctx, r, byID, id.Seq, id.Salt)
}

// EndpointVersions maps the lanes of an account's endpoints to their versions.
type EndpointVersions map[LaneID]int64

// Lanes returns them oldest first.
func (v EndpointVersions) Lanes() []LaneID { return slices.Sorted(maps.Keys(v)) }

// EndpointVersions tells which endpoints an account has, without reading their settings.
func (r Reader) EndpointVersions(ctx context.Context, account string) (EndpointVersions, error) {
	fields := func(e *Endpoint) []any { return []any{&e.Seq, &e.Version} }
	p, err := scan(ctx, r, fields, nil, -1, "SELECT seq, version FROM ringback.endpoints"+r.indexedBy("endpoints_by_account")+"WHERE account = $1", account)
	versions := EndpointVersions{}
	for _, e := range p.Rows {
		versions[e.Lane()] = e.Version
	}
	return versions, err
}

// EndpointVersions is the reader's, with the present write's changes too.
func (tx *Tx) EndpointVersions(ctx context.Context, account string) (EndpointVersions, error) {
	versions, err := tx.Earlier.EndpointVersions(ctx, account)
	for _, s := range tx.endpoints.drafted {
		if s.now == nil {
			delete(versions, LaneID(s.key))
		} else if s.now.Account == account {
			versions[LaneID(s.key)] = s.now.Version
		}
	}
	return versions, err
}

// EndpointsAt returns the endpoints of some lanes.
func (r Reader) EndpointsAt(ctx context.Context, lanes []LaneID) ([]*Endpoint, error) {
	return endpoints.all(ctx, r, "WHERE "+r.in("seq", "$1"), driver.ListOf(laneNumbers(lanes)))
}

// EndpointsAt is the reader's, with the present write's changes too. Their account must be locked.
func (tx *Tx) EndpointsAt(_ context.Context, lanes []LaneID) (found []*Endpoint, err error) {
	preload(&tx.endpoints, laneNumbers(lanes))
	tx.sync()
	for _, lane := range lanes {
		e, ok := tx.Endpoint(lane)
		if ok {
			found = append(found, &e)
		}
	}
	return found, tx.failure
}

// Endpoints lists all endpoints, or one account's.
func (r Reader) Endpoints(ctx context.Context, account string, w Window) (Page[Endpoint], error) {
	match := newWhere()
	addIf(match, "account =", account)
	return endpoints.newest(ctx, r, match, w)
}
