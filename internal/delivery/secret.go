package delivery

import (
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/wire"
)

// signingSecrets returns the secrets that really sign for an endpoint.
func (s *Service) signingSecrets(r *record) (account.Secrets, error) {
	if r.contract.Secret == contract.SecretOfAccount {
		return s.Accounts.Secrets(&r.account)
	}
	return r.set.Secrets, nil
}

func (s *Service) findSecrets(ctx context.Context, who account.Caller, id string) (account.Secrets, *contract.Contract, error) {
	r, err := s.findEndpoint(ctx, who, id)
	if err != nil {
		return account.Secrets{}, nil, err
	}
	secrets, err := s.signingSecrets(r)
	return secrets, r.contract, err
}

// EndpointSecret returns the secret that signs for an endpoint.
func (s *Service) EndpointSecret(ctx context.Context, who account.Caller, id string) (wire.Secret, error) {
	secrets, c, err := s.findSecrets(ctx, who, id)
	if err != nil {
		return wire.Secret{}, err
	}
	return secrets.View(c, s.Store.Now()), nil
}

// EndpointPublicKey returns the public key of an endpoint's ed25519 secret.
func (s *Service) EndpointPublicKey(ctx context.Context, who account.Caller, id string) (wire.PublicKey, error) {
	secrets, c, err := s.findSecrets(ctx, who, id)
	if err != nil {
		return wire.PublicKey{}, err
	}
	return secrets.PublicKeys(c, s.Store.Now())
}

// RotateEndpointSecret replaces the secret that signs for an endpoint, which under some contracts is its account's.
func (s *Service) RotateEndpointSecret(ctx context.Context, who account.Caller, id string, rotation wire.Rotation, key string) (wire.Secret, error) {
	once, err := idempotency.New(who.Role, key, "rotate "+id, rotation)
	if err != nil {
		return wire.Secret{}, err
	}
	s.Accounts.Charge(who, account.RotationCost)
	return withEndpoint(ctx, s, who, id, once, nil, func(tx *store.Tx, r *record) (v wire.Secret, err error) {
		c := r.contract
		if c.Secret == contract.SecretOfAccount {
			return s.Accounts.Rotate(tx, r.account, rotation, c)
		}
		if r.set.Secrets, err = r.set.Secrets.Rotate(rotation, c, tx.Now()); err != nil {
			return v, err
		}
		return r.set.Secrets.View(c, tx.Now()), s.save(tx, r)
	})
}
