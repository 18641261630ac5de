package delivery

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"golang.org/x/time/rate"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/seal"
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
	id store.ID
	destination
	types    []string
	filter   func() (*filter, error) // nil if there is none
	contract *contract.Contract      // nil for each event's own
	limiter  *rate.Limiter           // nil if there is no rate limit

	ordered, paused bool
	disabledReason  string
}

// routesOf returns the routes of an account as a reader has it.
func (s *Service) routesOf(ctx context.Context, from store.Reader, a *store.Account) (*routes, error) {
	cached, ok := s.routes.Get(a.ID)
	if ok && cached.version == a.Version {
		return cached, nil
	}
	secrets, err := s.Accounts.Secrets(a)
	if err != nil {
		return nil, err
	}
	rows, err := from.EndpointsOf(ctx, a.ID)
	if err != nil {
		return nil, err
	}
	r := &routes{version: a.Version, signer: &signer{secrets: secrets}}
	if r.contract, err = s.Contracts.Named(a.Contract); err != nil {
		return nil, err
	}
	for _, row := range rows {
		e, err := s.openEndpoint(row, r.signer)
		if err != nil {
			return nil, err
		}
		if ok {
			e.inherit(cached.endpoint(row.Seq))
		}
		r.endpoints = append(r.endpoints, e)
	}
	// Outside a write the endpoints may be newer than the account. Their version
	// is then out of date, so the next user that matters reads them again.
	s.routes.Add(a.ID, r)
	return r, nil
}

// currentRoutes returns an account's routes as last committed, or nil if it is gone.
func (s *Service) currentRoutes(ctx context.Context, id string) (*routes, error) {
	a, err := s.Store.Account(ctx, id)
	if a == nil {
		return nil, err
	}
	return s.routesOf(ctx, s.Store.Reader, a)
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

func (s *Service) openEndpoint(row *store.Endpoint, ofAccount *signer) (*endpoint, error) {
	set, err := seal.Open[settings](s.Box, row.Settings)
	if err != nil {
		return nil, err
	}
	e := &endpoint{
		id: row.ID, types: set.Types, ordered: set.Ordered, paused: set.Paused, disabledReason: set.DisabledReason,
	}
	if e.contract, err = s.Contracts.Named(set.Contract); err != nil {
		return nil, err
	}
	if e.destination, err = newDestination(set.URL, &signer{secrets: set.Secrets}, ofAccount); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(set.Headers)) {
		e.headers = append(e.headers, egress.Header{Name: name, Value: set.Headers[name]})
	}
	// These are opened at first use, since this may run inside the writer.
	if source := set.Filter; source != "" {
		e.filter = sync.OnceValues(func() (*filter, error) { return compileFilter(source) })
	}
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

// matchesAny reports whether an event type fits one of the patterns. No patterns fit all.
func matchesAny(patterns []string, eventType string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return Matches(p, eventType) })
}

// Matches reports whether an event type fits a pattern, in which * is any text, dots included.
func Matches(pattern, text string) bool {
	literal, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, literal)
	for ok {
		if literal, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
	}
	return false
}
