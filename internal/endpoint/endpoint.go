package endpoint

import (
	"cmp"
	"context"
	"net/http"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// Create adds an endpoint. It gets every event published after the answer.
func (s *Service) Create(ctx context.Context, who account.Caller, n wire.NewEndpoint, key string) (v wire.Endpoint, err error) {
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
	change.URL.Given = true
	change.Secret.Given = true
	change.Secret.Value, err = account.NewSecret(change.Secret.Value, n.Algorithm)
	if err != nil {
		return v, err
	}
	return idempotency.Write(s.Store, s.Box, id, once, func(tx *store.Tx) (v wire.Endpoint, err error) {
		r := &Record{Row: store.Endpoint{ID: store.EndpointID(store.LaneID(tx.NextSeq())), Account: id}}
		r.Account, err = account.Lock(tx, id)
		if err != nil {
			return v, err
		}
		others, err := tx.EndpointVersions(ctx, id)
		if limit := s.Limits.MaxEndpoints; err != nil || len(others) >= limit {
			return v, cmp.Or(err, problem.New(http.StatusUnprocessableEntity, "", "the account has %d endpoints, which is the limit (--max-endpoints); delete one", limit))
		}
		return s.change(tx, r, change)
	})
}

// Change changes the fields that are given. Deliveries that are waiting follow them.
func (s *Service) Change(ctx context.Context, who account.Caller, id string, c wire.EndpointChange) (wire.Endpoint, error) {
	found, err := s.findToChange(ctx, who, id)
	if err != nil {
		return wire.Endpoint{}, err
	}
	if err := s.checkAlone(ctx, found.Account.ID, &c, &found.settings); err != nil {
		return wire.Endpoint{}, err
	}
	return writeFound(s, found, idempotency.Request{}, func(tx *store.Tx, r *Record) (wire.Endpoint, error) { return s.change(tx, r, c) })
}

func (s *Service) change(tx *store.Tx, r *Record, c wire.EndpointChange) (wire.Endpoint, error) {
	old := r.settings
	r.settings.apply(c)
	if err := s.findContract(r); err != nil {
		return wire.Endpoint{}, err
	}
	if err := s.checkTogether(&r.settings, old.Secrets.Current, c, r.Contract); err != nil {
		return wire.Endpoint{}, err
	}
	if r.settings.URL != old.URL || r.settings.DisabledReason != old.DisabledReason || r.settings.Paused != old.Paused {
		r.Row.FailingSince = 0 // it gets the whole time to prove itself again
	}
	if err := s.save(tx, r); err != nil {
		return wire.Endpoint{}, err
	}
	return s.viewWithSecret(r)
}

// Delete removes an endpoint and abandons its unfinished deliveries.
func (s *Service) Delete(ctx context.Context, who account.Caller, id string) error {
	_, err := Write(ctx, s, who, id, idempotency.Request{}, func(tx *store.Tx, r *Record) (struct{}, error) {
		tx.DeleteEndpoint(r.Row.ID)
		s.Accounts.ReconfigureLane(tx, r.Account, r.Row.Lane())
		return struct{}{}, nil
	})
	return err
}
