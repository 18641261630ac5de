package delivery

import (
	"cmp"
	"context"
	"net/http"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// record is an endpoint's row, opened, beside its account's.
type record struct {
	row     store.Endpoint
	set     settings
	account store.Account
	// contract is the format that the endpoint gets its account's own events in.
	contract *contract.Contract
}

// CreateEndpoint adds an endpoint. It gets every event published after the answer.
func (s *Service) CreateEndpoint(ctx context.Context, who account.Caller, n wire.NewEndpoint, key string) (v wire.Endpoint, err error) {
	id, err := who.For(n.Account)
	if err != nil {
		return v, err
	}
	once, err := idempotency.New(who.Role, key, "endpoint", n)
	if err != nil {
		return v, err
	}
	s.Accounts.Charge(who, account.ChangeCost+once.Size()/account.BytesPerRequest)
	change := n.EndpointChange
	if err := s.checkAlone(ctx, id, &change, &settings{}); err != nil {
		return v, err
	}
	change.URL.Given, change.Secret.Given = true, true
	if change.Secret.Value, err = account.NewSecret(change.Secret.Value, n.Algorithm); err != nil {
		return v, err
	}
	return idempotency.Write(s.Store, s.Box, id, once, func(tx *store.Tx) (v wire.Endpoint, err error) {
		r := &record{row: store.Endpoint{ID: store.EndpointID(tx.NextSeq()), Account: id}}
		if r.account, err = account.Hold(tx, id); err != nil {
			return v, err
		}
		others, err := tx.EndpointVersions(ctx, id)
		if limit := s.Limits.MaxEndpoints; err != nil || len(others) >= limit {
			return v, cmp.Or(err, problem.New(http.StatusUnprocessableEntity, "", "the account has %d endpoints, which is the limit (--max-endpoints); delete one", limit))
		}
		return s.change(tx, r, change)
	})
}

// ChangeEndpoint changes the fields that are given. Deliveries that are waiting follow them.
func (s *Service) ChangeEndpoint(ctx context.Context, who account.Caller, id string, c wire.EndpointChange) (wire.Endpoint, error) {
	check := func(found *record) error { return s.checkAlone(ctx, found.account.ID, &c, &found.set) }
	return withEndpoint(ctx, s, who, id, idempotency.Request{}, check,
		func(tx *store.Tx, r *record) (wire.Endpoint, error) { return s.change(tx, r, c) })
}

func (s *Service) change(tx *store.Tx, r *record, c wire.EndpointChange) (wire.Endpoint, error) {
	old := r.set
	r.set.apply(c)
	if err := s.findContract(r); err != nil {
		return wire.Endpoint{}, err
	}
	if r.set.Secrets.Current != old.Secrets.Current {
		if err := account.CheckNewSecret(r.set.Secrets.Current, r.contract); err != nil {
			return wire.Endpoint{}, err
		}
	}
	if err := s.checkTogether(&r.set, c, r.contract); err != nil {
		return wire.Endpoint{}, err
	}
	if r.set.URL != old.URL || r.set.DisabledReason != old.DisabledReason || r.set.Paused != old.Paused {
		r.row.FailingSince = 0 // it gets the whole time to prove itself again
	}
	if err := s.save(tx, r); err != nil {
		return wire.Endpoint{}, err
	}
	return s.viewWithSecret(r)
}

func (s *Service) save(tx *store.Tx, r *record) (err error) {
	r.row.Settings, err = seal.Value(s.Box, r.set)
	r.row.Version = tx.NextSeq()
	tx.PutEndpoint(r.row)
	s.Accounts.ReconfigureLane(tx, r.account, r.row.Seq)
	return err
}

// DeleteEndpoint removes an endpoint and abandons its unfinished deliveries.
func (s *Service) DeleteEndpoint(ctx context.Context, who account.Caller, id string) error {
	_, err := withEndpoint(ctx, s, who, id, idempotency.Request{}, nil, func(tx *store.Tx, r *record) (struct{}, error) {
		tx.DeleteEndpoint(r.row.ID)
		s.Accounts.ReconfigureLane(tx, r.account, r.row.Seq)
		return struct{}{}, nil
	})
	return err
}

// withEndpoint runs a write on one of the caller's endpoints, after check if there is one.
func withEndpoint[T any](ctx context.Context, s *Service, who account.Caller, id string, once idempotency.Request,
	check func(found *record) error, decide func(*store.Tx, *record) (T, error),
) (result T, err error) {
	s.Accounts.Charge(who, account.ChangeCost)
	found, err := s.findEndpoint(ctx, who, id)
	if err == nil && check != nil {
		err = check(found)
	}
	if err != nil {
		return result, err
	}
	return idempotency.Write(s.Store, s.Box, found.account.ID, once, func(tx *store.Tx) (result T, err error) {
		r, err := s.holdEndpoint(tx, found.row.Seq)
		if r == nil {
			return result, cmp.Or(err, problem.NotFound("endpoint", id))
		}
		return decide(tx, r)
	})
}

// holdEndpoint returns a lane's endpoint inside a write, or nil if it is gone.
func (s *Service) holdEndpoint(tx *store.Tx, lane int64) (*record, error) {
	row, ok := tx.Endpoint(lane)
	if !ok {
		return nil, nil
	}
	if a, ok := tx.Account(row.Account); ok && !a.Deleting {
		return s.open(&row, &a)
	}
	return nil, nil
}

func (s *Service) findEndpoint(ctx context.Context, who account.Caller, id string) (*record, error) {
	if err := who.MustNotBeWorker(); err != nil {
		return nil, err
	}
	row, err := s.Store.Endpoint(ctx, store.ParseID(id))
	if row == nil || !who.Sees(row.Account) {
		return nil, cmp.Or(err, problem.NotFound("endpoint", id))
	}
	a, err := s.Accounts.Find(ctx, who, row.Account)
	if err != nil {
		return nil, err
	}
	return s.open(row, a)
}

func (s *Service) open(row *store.Endpoint, a *store.Account) (*record, error) {
	set, err := seal.Open[settings](s.Box, row.Settings)
	if err != nil {
		return nil, err
	}
	r := &record{row: *row, set: set, account: *a}
	if err := s.findContract(r); err != nil {
		return nil, err
	}
	return r, nil
}

func (s *Service) findContract(r *record) (err error) {
	r.contract, err = s.Contracts.Named(cmp.Or(r.set.Contract, r.account.Contract))
	return err
}

// Endpoint returns an endpoint with its secret.
func (s *Service) Endpoint(ctx context.Context, who account.Caller, id string) (wire.Endpoint, error) {
	r, err := s.findEndpoint(ctx, who, id)
	if err != nil {
		return wire.Endpoint{}, err
	}
	return s.viewWithSecret(r)
}

// Endpoints lists endpoints, without their secrets.
func (s *Service) Endpoints(ctx context.Context, who account.Caller, f wire.AccountFilter) (wire.List[wire.Endpoint], error) {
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
		return endpointView(row, &set)
	})
}

func (s *Service) viewWithSecret(r *record) (wire.Endpoint, error) {
	v, err := endpointView(&r.row, &r.set)
	if err != nil {
		return v, err
	}
	secrets, err := s.signingSecrets(r)
	shown := secrets.View(r.contract, s.Store.Now())
	v.Secret, v.PublicKey = shown.Secret, shown.PublicKey
	return v, err
}

func endpointView(row *store.Endpoint, set *settings) (wire.Endpoint, error) {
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
