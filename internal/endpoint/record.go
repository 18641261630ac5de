package endpoint

import (
	"cmp"
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
)

// Record is an endpoint's row with its settings decrypted, beside its account's row.
type Record struct {
	Row     store.Endpoint
	Account store.Account
	// Contract is the format that the endpoint gets its account's own events in.
	Contract *contract.Contract
	settings settings
}

// CheckEnabled refuses to send to an endpoint that is disabled.
func (r *Record) CheckEnabled() error {
	if why := r.settings.DisabledReason; why != "" {
		return problem.Conflict(`the endpoint is disabled (%s); enable it first with PATCH {"disabled":false}`, why)
	}
	return nil
}

// Find returns one of the caller's endpoints, as last committed.
func (s *Service) Find(ctx context.Context, who account.Caller, id string) (*Record, error) {
	if err := who.MustBeAdminOrAccount(); err != nil {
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

// Load returns a lane's endpoint inside a write, or nil if it is gone.
func (s *Service) Load(tx *store.Tx, lane store.LaneID) (*Record, error) {
	row, ok := tx.Endpoint(lane)
	if !ok {
		return nil, nil
	}
	a, ok := tx.Account(row.Account)
	if !ok || a.Deleting {
		return nil, nil
	}
	return s.open(&row, &a)
}

// Write runs a decision on one of the caller's endpoints.
func Write[T any](ctx context.Context, s *Service, who account.Caller, id string, once idempotency.Request, decide func(*store.Tx, *Record) (T, error)) (T, error) {
	found, err := s.findToChange(ctx, who, id)
	if err != nil {
		return *new(T), err
	}
	return writeFound(s, found, once, decide)
}

func (s *Service) findToChange(ctx context.Context, who account.Caller, id string) (*Record, error) {
	s.Accounts.Charge(who, account.ChangeCost)
	return s.Find(ctx, who, id)
}

// writeFound loads the endpoint again inside the write, since it may have changed since it was found.
func writeFound[T any](s *Service, found *Record, once idempotency.Request, decide func(*store.Tx, *Record) (T, error)) (T, error) {
	return idempotency.Write(s.Store, s.Box, found.Account.ID, once, func(tx *store.Tx) (result T, err error) {
		r, err := s.Load(tx, found.Row.Lane())
		if r == nil {
			return result, cmp.Or(err, problem.NotFound("endpoint", found.Row.String()))
		}
		return decide(tx, r)
	})
}

func (s *Service) open(row *store.Endpoint, a *store.Account) (*Record, error) {
	set, err := seal.Open[settings](s.Box, row.Settings)
	if err != nil {
		return nil, err
	}
	r := &Record{Row: *row, Account: *a, settings: set}
	if err := s.findContract(r); err != nil {
		return nil, err
	}
	return r, nil
}

func (s *Service) findContract(r *Record) (err error) {
	r.Contract, err = s.Contracts.Named(cmp.Or(r.settings.Contract, r.Account.Contract))
	return err
}

func (s *Service) save(tx *store.Tx, r *Record) (err error) {
	r.Row.Settings, err = seal.Value(s.Box, r.settings)
	r.Row.Version = tx.NextSeq()
	tx.PutEndpoint(r.Row)
	s.Accounts.ReconfigureLane(tx, r.Account, r.Row.Lane())
	return err
}
