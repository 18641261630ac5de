// Package account owns the customers: their accounts, API keys, signing
// secrets and usage, and who may reach what.
package account

import (
	"crypto/sha256"

	"github.com/ringback-dev/ringback/internal/cluster"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/cache"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/support/throttle"
	"github.com/ringback-dev/ringback/wire"
)

// Service is the accounts of one installation.
type Service struct {
	store             *store.Store
	box               *seal.Box
	contracts         *Contracts
	adminKey          keyHash
	keys              *cache.Cache[keyHash, *store.Key]
	tokens            *cache.Cache[keyHash, *store.JobToken]
	rates, guestRates *throttle.Buckets
}

// New returns the service, and makes the operator's own account if it is missing.
func New(s *store.Store, box *seal.Box, contracts *Contracts, adminKey string, requestRate int) (*Service, error) {
	svc := &Service{
		store: s, box: box, contracts: contracts, adminKey: sha256.Sum256([]byte(adminKey)),
		keys: cache.New[keyHash, *store.Key](20_000), tokens: cache.New[keyHash, *store.JobToken](20_000),
		rates: throttle.New(requestRate), guestRates: throttle.New(max(requestRate/GuestsPart, 1)),
	}
	return svc, s.Write(store.Of(wire.OperatorAccount), func(tx *store.Tx) error {
		if _, ok := tx.Account(wire.OperatorAccount); ok {
			return nil
		}
		_, err := svc.change(tx, wire.OperatorAccount, wire.AccountChange{Name: wire.Set("Operator alerts"), Contract: wire.Set(contract.Default)})
		return err
	})
}

// Reconfigure stores an account whose contract or secrets have changed, and has all its lanes read again.
func (s *Service) Reconfigure(tx *store.Tx, a store.Account) { s.ReconfigureLane(tx, a, store.NoLane) }

// ReconfigureLane is [Service.Reconfigure] for a change to one endpoint, which leaves the other lanes alone.
func (s *Service) ReconfigureLane(tx *store.Tx, a store.Account, lane store.LaneID) {
	a.Version = tx.NextSeq()
	tx.PutAccount(a)
	tx.Notify(cluster.Notice{Account: a.ID, Lane: lane})
}
