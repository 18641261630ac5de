package endpoint

import (
	"context"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/wire"
)

// signingSecrets returns the secrets that really sign for an endpoint.
func (s *Service) signingSecrets(r *Record) (account.Secrets, error) {
	if r.Contract.Secret == contract.SecretOfAccount {
		return s.Accounts.Secrets(&r.Account)
	}
	return r.settings.Secrets, nil
}

func (s *Service) findSecrets(ctx context.Context, who account.Caller, id string) (account.Secrets, *contract.Contract, error) {
	r, err := s.Find(ctx, who, id)
	if err != nil {
		return account.Secrets{}, nil, err
	}
	secrets, err := s.signingSecrets(r)
	return secrets, r.Contract, err
}

// Secret returns the secret that signs for an endpoint.
func (s *Service) Secret(ctx context.Context, who account.Caller, id string) (wire.Secret, error) {
	secrets, c, err := s.findSecrets(ctx, who, id)
	if err != nil {
		return wire.Secret{}, err
	}
	return secrets.View(c, s.Store.Now()), nil
}

// PublicKey returns the public key of an endpoint's ed25519 secret.
func (s *Service) PublicKey(ctx context.Context, who account.Caller, id string) (wire.PublicKey, error) {
	secrets, c, err := s.findSecrets(ctx, who, id)
	if err != nil {
		return wire.PublicKey{}, err
	}
	return secrets.PublicKeys(c, s.Store.Now())
}

// RotateSecret replaces the secret that signs for an endpoint, which under some contracts is its account's.
func (s *Service) RotateSecret(ctx context.Context, who account.Caller, id string, rotation wire.Rotation, key string) (wire.Secret, error) {
	once, err := idempotency.New(who.Role, key, "rotate "+id, rotation)
	if err != nil {
		return wire.Secret{}, err
	}
	s.Accounts.Charge(who, account.RotationCost)
	return Write(ctx, s, who, id, once, func(tx *store.Tx, r *Record) (v wire.Secret, err error) {
		c := r.Contract
		if c.Secret == contract.SecretOfAccount {
			return s.Accounts.Rotate(tx, r.Account, rotation, c)
		}
		r.settings.Secrets, err = r.settings.Secrets.Rotate(rotation, c, tx.Now())
		if err != nil {
			return v, err
		}
		return r.settings.Secrets.View(c, tx.Now()), s.save(tx, r)
	})
}
