package delivery

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"

	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/store"
)

// routes is one version of an account's configuration, opened and ready to use.
// It is never invalidated: whoever uses it has compared its version with the account's.
type routes struct {
	version   int64
	contract  *contract.Contract
	signer    *signer
	endpoints []*endpoint
}

// endpoint is an endpoint ready to be sent to.
type endpoint struct {
	id      store.ID
	version int64
	destination
	types    *typePatterns
	filter   string             // "" if there is none
	contract *contract.Contract // nil for each event's own
	limiter  *rate.Limiter      // nil if there is no rate limit

	ordered, paused bool
	disabledReason  string
}

// endpointSource is the store, or inside a write its transaction. A write must not use the
// transaction's reader, which would give the endpoints from before the write under the version from after it.
type endpointSource interface {
	EndpointVersions(ctx context.Context, account string) (store.EndpointVersions, error)
	EndpointsAt(ctx context.Context, lanes []int64) ([]*store.Endpoint, error)
}

// routesOf returns the routes of an account as a source has it.
func (s *Service) routesOf(ctx context.Context, from endpointSource, a *store.Account) (*routes, error) {
	cached, ok := s.routes.Get(a.ID)
	if ok && cached.version == a.Version {
		return cached, nil
	}
	if !ok {
		cached = new(routes)
	}
	secrets, err := s.Accounts.Secrets(a)
	if err != nil {
		return nil, err
	}
	r := &routes{version: a.Version, signer: &signer{secrets: secrets}}
	if r.contract, err = s.Contracts.Named(a.Contract); err != nil {
		return nil, err
	}
	endpoints, err := s.endpointsOf(ctx, from, a.ID, cached)
	if err != nil {
		return nil, err
	}
	for _, lane := range slices.Sorted(maps.Keys(endpoints)) {
		e := *endpoints[lane]
		e.ofAccount = r.signer
		r.endpoints = append(r.endpoints, &e)
	}
	// Outside a write the endpoints may be newer than the account. Their version
	// is then out of date, so the next user that matters reads them again.
	s.routes.Add(a.ID, r)
	return r, nil
}

// endpointsOf opens only the endpoints that have changed since some earlier routes, since this may run inside the writer.
func (s *Service) endpointsOf(ctx context.Context, from endpointSource, account string, earlier *routes) (map[int64]*endpoint, error) {
	versions, err := from.EndpointVersions(ctx, account)
	if err != nil {
		return nil, err
	}
	endpoints := map[int64]*endpoint{}
	for _, e := range earlier.endpoints {
		version, exists := versions[e.id.Seq]
		if exists && version == e.version {
			endpoints[e.id.Seq] = e
			delete(versions, e.id.Seq)
		}
	}
	if len(versions) == 0 {
		return endpoints, nil
	}
	changed, err := from.EndpointsAt(ctx, versions.Lanes())
	if err != nil {
		return nil, err
	}
	for _, row := range changed {
		e, err := s.openEndpoint(row)
		if err != nil {
			return nil, err
		}
		e.inherit(earlier.endpoint(row.Seq))
		endpoints[row.Seq] = e
	}
	return endpoints, nil
}

// currentRoutes returns an account's routes as last committed, or nil if it is gone.
func (s *Service) currentRoutes(ctx context.Context, id string) (*routes, error) {
	a, err := s.Store.Account(ctx, id)
	if a == nil {
		return nil, err
	}
	return s.routesOf(ctx, s.Store, a)
}

// PausedLanes returns the lanes of an account's endpoints that are paused.
func (s *Service) PausedLanes(ctx context.Context, account string) (lanes []int64, err error) {
	r, err := s.currentRoutes(ctx, account)
	if r == nil {
		return nil, err
	}
	for _, e := range r.endpoints {
		if e.paused {
			lanes = append(lanes, e.id.Seq)
		}
	}
	return lanes, nil
}

// inherit keeps what an earlier version of the endpoint has used of its rate, and its token, unless their settings have changed.
func (e *endpoint) inherit(earlier *endpoint) {
	if earlier == nil {
		return
	}
	if e.limiter != nil && earlier.limiter != nil && e.limiter.Limit() == earlier.limiter.Limit() {
		e.limiter = earlier.limiter
	}
	if e.tokens != nil && earlier.tokens != nil && reflect.DeepEqual(e.tokens.settings, earlier.tokens.settings) {
		e.tokens = earlier.tokens
	}
}

func (r *routes) endpoint(lane int64) *endpoint {
	for _, e := range r.endpoints {
		if e.id.Seq == lane {
			return e
		}
	}
	return nil
}

func (r *routes) hasFilters() bool {
	return slices.ContainsFunc(r.endpoints, func(e *endpoint) bool { return e.filter != "" })
}

func (s *Service) openEndpoint(row *store.Endpoint) (*endpoint, error) {
	set, err := seal.Open[settings](s.Box, row.Settings)
	if err != nil {
		return nil, err
	}
	e := &endpoint{
		id: row.ID, version: row.Version, types: &typePatterns{patterns: set.Types}, filter: set.Filter,
		ordered: set.Ordered, paused: set.Paused, disabledReason: set.DisabledReason,
	}
	if e.contract, err = s.Contracts.Named(set.Contract); err != nil {
		return nil, err
	}
	if e.destination, err = s.newDestination(set.URL, &signer{secrets: set.Secrets}); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(set.Headers)) {
		e.headers = append(e.headers, egress.Header{Name: name, Value: set.Headers[name]})
	}
	// The key is parsed at first use, since this may run inside the writer.
	if c := set.ClientCertificate; c != nil {
		e.identity = sync.OnceValues(func() (*egress.Identity, error) { return egress.NewIdentity(c.Certificate, c.Key) })
	}
	if set.OAuth2 != nil {
		e.tokens = newTokens(set.OAuth2, s.Egress)
	}
	if set.RateLimit > 0 {
		// Timers are too coarse to space fast requests singly, so a hundredth of a second's may go together.
		e.limiter = rate.NewLimiter(rate.Limit(set.RateLimit), 1+int(set.RateLimit/100))
	}
	return e, nil
}
