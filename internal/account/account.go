package account

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

// Put creates an account or changes the fields that are given.
func (s *Service) Put(ctx context.Context, who Caller, id string, change wire.AccountChange) (wire.Account, error) {
	if err := cmp.Or(mayChange(who, id, "change an account"), checkID(id), checkLimits(change), problem.CheckLine("name", change.Name.Value, 256)); err != nil {
		return wire.Account{}, err
	}
	a, err := store.Decide(s.store, store.Of(id), func(tx *store.Tx) (store.Account, error) { return s.change(tx, id, change) })
	if err != nil {
		return wire.Account{}, err
	}
	return s.view(ctx, &a)
}

// mayChange hides another account from an account key, as every route does.
func mayChange(who Caller, id, action string) error {
	_, err := who.For(id)
	return cmp.Or(err, who.MustBeAdmin(action))
}

func checkID(id string) error {
	if id == wire.OperatorAccount {
		return nil
	}
	return problem.CheckName("id", id)
}

func (s *Service) change(tx *store.Tx, id string, c wire.AccountChange) (store.Account, error) {
	a, exists := tx.Account(id)
	if a.Deleting {
		return a, problem.Conflict("the account %q is still being deleted; try again shortly", id)
	}
	if !exists {
		a = store.Account{
			ID: id, Seq: tx.NextSeq(), Contract: contract.Default,
			MaxUnfinished: store.Unlimited, MaxRunning: store.Unlimited, MaxStored: store.Unlimited, MaxFileSize: store.Unlimited, Weight: 1,
		}
		c.Secret.Given = true
	}
	c.Name.Apply(&a.Name)
	c.Disabled.Apply(&a.Disabled)
	applyLimits(&a, c)
	if c.Quota.Given {
		tx.Signal(store.QuotaChanged)
	}
	if !c.Contract.Given && !c.Secret.Given {
		tx.PutAccount(a)
		return a, nil
	}
	if err := s.changeSigning(&a, c); err != nil {
		return a, err
	}
	s.Reconfigure(tx, a)
	return a, nil
}

func (s *Service) changeSigning(a *store.Account, c wire.AccountChange) error {
	if c.Contract.Given {
		a.Contract = cmp.Or(strings.TrimSpace(c.Contract.Value), contract.Default)
		if _, err := s.contracts.Choose(a.Contract); err != nil {
			return err
		}
	}
	secrets, err := s.Secrets(a)
	old := secrets.Current
	if c.Secret.Given { // it also replaces secrets that are missing or cannot be read
		secrets = Secrets{Current: cmp.Or(c.Secret.Value, contract.NewSecret())}
	} else if err != nil {
		return err
	}
	signs, err := s.contracts.Named(a.Contract)
	if err != nil {
		return err
	}
	if secrets.Current != old {
		err = CheckNewSecret(secrets.Current, signs)
	} else {
		err = CheckSecret("secret", secrets.Current, signs)
	}
	if err != nil {
		return err
	}
	a.Secrets, err = seal.Value(s.box, secrets)
	return err
}

// Find returns the row of the account that a request names.
func (s *Service) Find(ctx context.Context, who Caller, named string) (*store.Account, error) {
	id, err := who.For(named)
	if err != nil {
		return nil, err
	}
	a, err := s.store.Account(ctx, id)
	if a == nil {
		return nil, cmp.Or(err, notFound(id))
	}
	return a, nil
}

// Contract returns the contract of the account that a request names.
func (s *Service) Contract(ctx context.Context, who Caller, named string) (*contract.Contract, error) {
	a, err := s.Find(ctx, who, named)
	if err != nil {
		return nil, err
	}
	return s.contracts.Named(a.Contract)
}

// Variant returns the account's contract if it is the named one or extends it, and else the named one.
func (s *Service) Variant(ctx context.Context, who Caller, named, base string) (*contract.Contract, error) {
	c, err := s.Contract(ctx, who, named)
	if err != nil {
		return nil, err
	}
	return s.contracts.Variant(c, base)
}

// Get returns an account.
func (s *Service) Get(ctx context.Context, who Caller, id string) (wire.Account, error) {
	a, err := s.Find(ctx, who, id)
	if err != nil {
		return wire.Account{}, err
	}
	return s.view(ctx, a)
}

// List returns the accounts that the caller sees.
func (s *Service) List(ctx context.Context, who Caller, page wire.Page) (wire.List[wire.Account], error) {
	only, err := who.Within("")
	if err != nil {
		return wire.List[wire.Account]{}, err
	}
	return paging.List(page, wire.Span{},
		func(w store.Window) (store.Page[store.Account], error) { return s.store.Accounts(ctx, only, w) },
		func(a *store.Account) (wire.Account, error) { return s.view(ctx, a) })
}

// Delete ends an account at once. Its rows go in the background, which a small account's delete waits for.
func (s *Service) Delete(ctx context.Context, who Caller, id string) error {
	if err := mayChange(who, id, "delete an account"); err != nil {
		return err
	}
	if id == wire.OperatorAccount {
		return problem.Conflict("the account %q holds the operator's alerts and cannot be deleted", id)
	}
	err := s.store.Write(store.Of(id), func(tx *store.Tx) error {
		a, err := Lock(tx, id)
		if err != nil {
			return err
		}
		a.Deleting = true
		s.Reconfigure(tx, a)
		tx.DeleteKeysOf(id)
		tx.OnCommit(s.keys.Purge)
		tx.Signal(store.AccountDeleting)
		return nil
	})
	if err != nil {
		return err
	}
	return s.store.Await(ctx, store.AccountDeleted(id), 10*time.Second, func() (bool, error) {
		deleting, err := s.store.DeletingAccounts(ctx)
		return !slices.Contains(deleting, id), err
	})
}

func (s *Service) view(ctx context.Context, a *store.Account) (wire.Account, error) {
	v := wire.Account{
		ID: a.ID, Name: a.Name, Contract: a.Contract, Disabled: a.Disabled, CreatedAt: store.Instant(a.Seq).Wire(),
		MaxUnfinished: viewLimit(a.MaxUnfinished), MaxRunning: viewLimit(a.MaxRunning),
		MaxStoredBytes: viewLimit(a.MaxStored), StoredBytes: a.Stored.Total(), Weight: a.Weight, MaxFileSize: viewLimit(a.MaxFileSize),
	}
	if a.Queues != nil {
		v.Queues = append([]string{}, strings.Fields(string(a.Queues))...)
	}
	if a.Quota.Period == "" {
		return v, nil
	}
	now := s.store.Now()
	tally, err := s.store.Tally(ctx, a.ID, PeriodOf(a.Quota.Period, now))
	v.Quota = &wire.QuotaUsage{Quota: ViewQuota(a.Quota), Used: tally.Used, Reserved: tally.Reserved, ResetsAt: PeriodEnd(a.Quota.Period, now)}
	if v.Quota.Units != nil {
		v.Quota.UsedUnits = &tally.Units
	}
	return v, err
}
