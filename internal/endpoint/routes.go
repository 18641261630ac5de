package endpoint

import (
	"context"
	"maps"
	"slices"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/sender/webhook"
	"github.com/ringback-dev/ringback/internal/store"
)

// Routes is one version of an account's configuration, decrypted and ready to use.
// It is never invalidated: whoever relies on it has compared its version with the account's.
type Routes struct {
	Version  int64
	Contract *contract.Contract
	// Endpoints are oldest first.
	Endpoints []*Route
	signer    *webhook.Signer
}

// Of returns the route of a lane, or nil if that is a callback's or its endpoint has been deleted.
func (r *Routes) Of(lane store.LaneID) *Route {
	for _, route := range r.Endpoints {
		if route.Lane == lane {
			return route
		}
	}
	return nil
}

// HasFilters reports whether any endpoint has one.
func (r *Routes) HasFilters() bool {
	return slices.ContainsFunc(r.Endpoints, func(route *Route) bool { return route.Settings.Filter != "" })
}

// CachedRoutes returns the routes of an account that were last used, however old, or nil.
func (s *Service) CachedRoutes(account string) *Routes {
	r, _ := s.routes.Get(account)
	return r
}

// CurrentRoutes returns an account's routes as last committed, or nil if it is gone.
func (s *Service) CurrentRoutes(ctx context.Context, account string) (*Routes, error) {
	a, err := s.Store.Account(ctx, account)
	if a == nil {
		return nil, err
	}
	return s.routesFrom(ctx, s.Store, a)
}

// RoutesIn returns an account's routes inside a write, with that write's own changes.
func (s *Service) RoutesIn(tx *store.Tx, a *store.Account) (*Routes, error) {
	return s.routesFrom(context.Background(), tx, a)
}

// PausedLanes returns the lanes of an account's endpoints that are paused.
func (s *Service) PausedLanes(ctx context.Context, account string) (lanes []store.LaneID, err error) {
	r, err := s.CurrentRoutes(ctx, account)
	if r == nil {
		return nil, err
	}
	for _, route := range r.Endpoints {
		if route.Settings.Paused {
			lanes = append(lanes, route.Lane)
		}
	}
	return lanes, nil
}

// source is the store, or inside a write its transaction. A write must not use the transaction's
// reader, which would give the endpoints from before the write under the version from after it.
type source interface {
	EndpointVersions(ctx context.Context, account string) (store.EndpointVersions, error)
	EndpointsAt(ctx context.Context, lanes []store.LaneID) ([]*store.Endpoint, error)
}

func (s *Service) routesFrom(ctx context.Context, from source, a *store.Account) (*Routes, error) {
	cached, ok := s.routes.Get(a.ID)
	if ok && cached.Version == a.Version {
		return cached, nil
	}
	if !ok {
		cached = new(Routes)
	}
	secrets, err := s.Accounts.Secrets(a)
	if err != nil {
		return nil, err
	}
	r := &Routes{Version: a.Version, signer: &webhook.Signer{Secrets: secrets}}
	r.Contract, err = s.Contracts.Named(a.Contract)
	if err != nil {
		return nil, err
	}
	byLane, err := s.openChanged(ctx, from, a.ID, cached)
	if err != nil {
		return nil, err
	}
	for _, lane := range slices.Sorted(maps.Keys(byLane)) {
		route := *byLane[lane] // a copy, since the earlier routes may still be in use
		route.To.AccountSigner = r.signer
		r.Endpoints = append(r.Endpoints, &route)
	}
	// Outside a write the endpoints may be newer than the account. Their version
	// is then out of date, so the next user that matters reads them again.
	return s.cache(a.ID, r), nil
}

// cache returns the one copy of a version's routes. Two that were opened at once would each have their own token and rate limit.
func (s *Service) cache(account string, r *Routes) *Routes {
	s.caching.Lock()
	defer s.caching.Unlock()
	first, ok := s.routes.Peek(account)
	if ok && first.Version == r.Version {
		return first
	}
	s.routes.Add(account, r)
	return r
}

// openChanged returns an account's routes by lane. It opens only the endpoints
// that have changed since some earlier routes, since it may run inside the writer.
func (s *Service) openChanged(ctx context.Context, from source, account string, earlier *Routes) (map[store.LaneID]*Route, error) {
	versions, err := from.EndpointVersions(ctx, account)
	if err != nil {
		return nil, err
	}
	byLane := map[store.LaneID]*Route{}
	for _, route := range earlier.Endpoints {
		version, exists := versions[route.Lane]
		if exists && version == route.version {
			byLane[route.Lane] = route
			delete(versions, route.Lane)
		}
	}
	if len(versions) == 0 {
		return byLane, nil
	}
	changed, err := from.EndpointsAt(ctx, versions.Lanes())
	if err != nil {
		return nil, err
	}
	for _, row := range changed {
		route, err := s.openRoute(row)
		if err != nil {
			return nil, err
		}
		route.inherit(earlier.Of(route.Lane))
		byLane[route.Lane] = route
	}
	return byLane, nil
}
