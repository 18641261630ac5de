package endpoint

import (
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

// Get returns an endpoint with its secret.
func (s *Service) Get(ctx context.Context, who account.Caller, id string) (wire.Endpoint, error) {
	r, err := s.Find(ctx, who, id)
	if err != nil {
		return wire.Endpoint{}, err
	}
	return s.viewWithSecret(r)
}

// List lists endpoints, without their secrets.
func (s *Service) List(ctx context.Context, who account.Caller, f wire.AccountFilter) (wire.List[wire.Endpoint], error) {
	id, err := who.Within(f.Account)
	if err != nil {
		return wire.List[wire.Endpoint]{}, err
	}
	fetch := func(w store.Window) (store.Page[store.Endpoint], error) { return s.Store.Endpoints(ctx, id, w) }
	return paging.List(f.Page, wire.Span{}, fetch, func(row *store.Endpoint) (wire.Endpoint, error) {
		set, err := seal.Open[settings](s.Box, row.Settings)
		if err != nil {
			return wire.Endpoint{}, err
		}
		return view(row, &set)
	})
}

func (s *Service) viewWithSecret(r *Record) (wire.Endpoint, error) {
	v, err := view(&r.Row, &r.settings)
	if err != nil {
		return v, err
	}
	secrets, err := s.signingSecrets(r)
	shown := secrets.View(r.Contract, s.Store.Now())
	v.Secret = shown.Secret
	v.PublicKey = shown.PublicKey
	return v, err
}

func view(row *store.Endpoint, set *settings) (wire.Endpoint, error) {
	u, err := egress.Parse(set.URL, false)
	if err != nil {
		return wire.Endpoint{}, err
	}
	v := wire.Endpoint{
		ID: row.String(), Account: row.Account, URL: u.Masked(), Description: set.Description, Types: set.Types,
		Filter: set.Filter, Contract: set.Contract, Headers: map[string]string{}, RateLimit: set.RateLimit,
		Ordered: set.Ordered, Paused: set.Paused, Disabled: set.DisabledReason != "", DisabledReason: set.DisabledReason,
		FailingSince: row.FailingSince.Wire(), CreatedAt: row.Created().Wire(),
	}
	for name := range set.Headers {
		v.Headers[name] = wire.Masked
	}
	if set.OAuth2 != nil {
		v.OAuth2 = new(*set.OAuth2)
		v.OAuth2.ClientSecret = wire.Masked
	}
	if c := set.ClientCertificate; c != nil {
		v.ClientCertificate = &wire.ClientCertificate{Certificate: c.Certificate, Key: wire.Masked}
	}
	return v, nil
}
