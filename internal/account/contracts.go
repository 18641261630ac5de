package account

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
)

// Contracts are those that an installation has now, and every one that it has had.
type Contracts struct {
	store   *store.Store
	offered *contract.Set
	known   atomic.Pointer[knownContracts]
}

type knownContracts struct {
	byID   map[int64]*contract.Contract
	byName map[string]*contract.Contract
}

// PinContracts stores the set's contracts by hash and loads the earlier ones.
func PinContracts(ctx context.Context, s *store.Store, set *contract.Set) (*Contracts, error) {
	err := s.Write(store.Task("contracts"), func(tx *store.Tx) error {
		for _, c := range set.All() {
			tx.PinContract(c.ID(), c.Source())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	all := &Contracts{store: s, offered: set}
	return all, all.load(ctx)
}

func (c *Contracts) load(ctx context.Context) error {
	sources, err := c.store.PinnedContracts(ctx)
	if err != nil {
		return err
	}
	k := &knownContracts{map[int64]*contract.Contract{}, map[string]*contract.Contract{}}
	for _, source := range sources {
		stored, err := contract.Compile(source)
		if err != nil {
			return fmt.Errorf("a stored contract: %w", err)
		}
		k.byID[stored.ID()] = stored
		k.byName[stored.Name] = stored
	}
	for _, own := range c.offered.All() {
		k.byName[own.Name] = k.byID[own.ID()]
	}
	c.known.Store(k)
	return nil
}

// Choose returns the contract that a request names.
func (c *Contracts) Choose(name string) (*contract.Contract, error) {
	if _, err := c.offered.Get(name); err != nil {
		return nil, problem.Invalid("contract", "%v", err)
	}
	return c.known.Load().byName[name], nil
}

// Offered returns the contracts that may be chosen.
func (c *Contracts) Offered() []*contract.Contract { return c.offered.All() }

// Named returns the latest version of a contract that was once chosen, or nil for no name.
// One whose file has been removed goes on serving those who use it.
func (c *Contracts) Named(name string) (*contract.Contract, error) {
	if name == "" {
		return nil, nil
	}
	return c.find(func(k *knownContracts) *contract.Contract { return k.byName[name] })
}

// Variant returns own if it is the named contract or extends it, and else the named one.
func (c *Contracts) Variant(own *contract.Contract, name string) (*contract.Contract, error) {
	if slices.Contains(own.Lineage, name) {
		return own, nil
	}
	return c.Named(name)
}

// Pinned returns the version that an event or a delivery was made with.
func (c *Contracts) Pinned(id int64) (*contract.Contract, error) {
	return c.find(func(k *knownContracts) *contract.Contract { return k.byID[id] })
}

// find looks in the database for what it does not know, since a node that started later may have brought it.
func (c *Contracts) find(in func(*knownContracts) *contract.Contract) (*contract.Contract, error) {
	if found := in(c.known.Load()); found != nil {
		return found, nil
	}
	if err := c.load(context.Background()); err != nil {
		return nil, err
	}
	if found := in(c.known.Load()); found != nil {
		return found, nil
	}
	return nil, errors.New("a contract that is in use is not stored")
}
