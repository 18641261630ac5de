package event

import (
	"context"
	"errors"

	"github.com/ringback-dev/ringback/internal/endpoint"
	"github.com/ringback-dev/ringback/internal/endpoint/filter"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// errStalePlan ends a write whose account has changed its endpoints since their filters were tried.
var errStalePlan = errors.New("the event was planned under endpoints that have changed")

// planAhead plans a publication outside the writer, where the filters may be tried.
func (s *Service) planAhead(p *publication, r *endpoint.Routes) (err error) {
	var input *filter.Event
	if r.HasFilters() {
		input = filter.NewEvent(p.draft.Type, p.draft.Subject, p.draft.Data)
	}
	p.plan, err = s.plan(p.account, r, &p.draft, input)
	return err
}

// emitStale sends a publication back to have the present filters tried. It does so
// only once, so that an account which keeps changing its endpoints cannot keep a publish from ending.
func (s *Service) emitStale(tx *store.Tx, a *store.Account, p *publication) (wire.Published, error) {
	r, err := s.Endpoints.RoutesIn(tx, a)
	if err != nil {
		return wire.Published{}, err
	}
	if r.HasFilters() && !p.replanned {
		return wire.Published{}, errStalePlan
	}
	return s.Emit(tx, a, &p.draft)
}

// decidePlanned runs a write that publishes, and runs it again with fresh plans if one was out of date.
func decidePlanned[T any](ctx context.Context, s *Service, scope store.Scope, all []*publication, decide func(*store.Tx) (T, error)) (T, error) {
	result, err := store.Decide(s.Store, scope, decide)
	if !errors.Is(err, errStalePlan) {
		return result, err
	}
	if err := s.replan(ctx, all); err != nil {
		return result, err
	}
	return store.Decide(s.Store, scope, decide)
}

func (s *Service) replan(ctx context.Context, all []*publication) (err error) {
	current := map[string]*endpoint.Routes{}
	for _, p := range all {
		p.replanned = true
		if p.plan == nil {
			continue
		}
		r, known := current[p.account]
		if !known {
			r, err = s.Endpoints.CurrentRoutes(ctx, p.account)
			current[p.account] = r
		}
		if r != nil && r.Version != p.plan.version {
			err = s.planAhead(p, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
