package account

import (
	"context"
	"fmt"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/problem"
	"github.com/ringback-dev/ringback/internal/store"
)

// Contracts are those that an installation has now, and every one that it has had.
type Contracts struct {
	offered *contract.Set
	byID    map[int64]*contract.Contract
	byName  map[string]*contract.Contract
}

// PinContracts stores the set's contracts by hash and loads the earlier ones.
func PinContracts(ctx context.Context, s *store.Store, set *contract.Set) (*Contracts, error) {
	err := s.Write(store.Scope{}, func(tx *store.Tx) error {
		for _, c := range set.All() {
			tx.PinContract(c.ID(), c.Source())
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	sources, err := s.PinnedContracts(ctx)
	if err != nil {
		return nil, err
	}
	all := &Contracts{offered: set, byID: map[int64]*contract.Contract{}, byName: map[string]*contract.Contract{}}
	for _, source := range sources {
		c, err := contract.Compile(source)
		if err != nil {
			return nil, fmt.Errorf("a stored contract: %w", err)
		}
		all.byID[c.ID()], all.byName[c.Name] = c, c
	}
	return all, nil
}

// Choose returns the contract that a request names.
func (c *Contracts) Choose(name string) (*contract.Contract, error) {
	if _, err := c.offered.Get(name); err != nil {
		return nil, problem.Invalid("contract", "%v", err)
	}
	return c.byName[name], nil
}

// Offered returns the contracts that may be chosen.
func (c *Contracts) Offered() []*contract.Contract { return c.offered.All() }

// Named returns the latest version of a contract that was once chosen. One
// whose file has been removed goes on serving those who use it.
func (c *Contracts) Named(name string) *contract.Contract { return c.byName[name] }

// Pinned returns the version that an event or a delivery was made with.
func (c *Contracts) Pinned(id int64) *contract.Contract { return c.byID[id] }
