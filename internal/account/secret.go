package account

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

const (
	defaultGrace   = 24 * time.Hour
	maxGrace       = 365 * 24 * time.Hour
	maxSecretBytes = 1024
	ed25519Prefix  = "whsk_"
)

// Secrets are the signing secrets of an account or an endpoint.
type Secrets struct {
	Current       string        `json:"current"`
	Previous      string        `json:"previous,omitempty"`
	PreviousUntil store.Instant `json:"previous_until,omitzero"`
}

// CheckSecret refuses a secret that a contract cannot sign with.
func CheckSecret(field, secret string, c *contract.Contract) error {
	if len(secret) > maxSecretBytes {
		return problem.Invalid(field, "longer than %d bytes", maxSecretBytes)
	}
	key, err := c.Key(secret)
	if err != nil {
		return problem.Invalid(field, "%v", err)
	}
	if err := c.CheckStrength(key); err != nil {
		return problem.Invalid(field, "%v", err)
	}
	if _, ok := key.Public(); !ok && strings.HasPrefix(secret, ed25519Prefix) {
		return problem.Invalid(field, "the contract %s has no ed25519 signature; use an HMAC secret", c.Name)
	}
	return nil
}

// CheckNewSecret is [CheckSecret] for a secret that an account or an endpoint does not have yet.
func CheckNewSecret(secret string, c *contract.Contract) error {
	if err := c.CheckNewText(secret); err != nil {
		return problem.Invalid("secret", "%v", err)
	}
	return CheckSecret("secret", secret, c)
}

// NewSecret returns the secret that a request gives, or makes one for its algorithm.
func NewSecret(given, algorithm string) (string, error) {
	switch algorithm {
	case "", "hmac":
		return cmp.Or(given, contract.NewSecret()), nil
	case "ed25519":
		if given != "" && !strings.HasPrefix(given, ed25519Prefix) {
			return "", problem.Invalid("secret", "an ed25519 secret starts with %s; leave it out to have one made", ed25519Prefix)
		}
		return cmp.Or(given, contract.NewSigningKey()), nil
	}
	return "", problem.Invalid("algorithm", "must be hmac or ed25519")
}

// Rotate returns the secrets after a rotation. A secret from before the present one stops signing.
func (s Secrets) Rotate(r wire.Rotation, c *contract.Contract, now store.Instant) (Secrets, error) {
	grace := defaultGrace
	if r.GraceSeconds != nil {
		if *r.GraceSeconds < 0 || *r.GraceSeconds > int64(maxGrace.Seconds()) {
			return s, problem.Invalid("grace_seconds", "must be from 0 to %.0f, which is a year", maxGrace.Seconds())
		}
		grace = time.Duration(*r.GraceSeconds) * time.Second
	}
	if r.Algorithm == "" && r.Secret == "" && strings.HasPrefix(s.Current, ed25519Prefix) {
		r.Algorithm = "ed25519"
	}
	secret, err := NewSecret(r.Secret, r.Algorithm)
	if err != nil || secret == s.Current { // a repeated request must not end the grace of the first
		return s, err
	}
	rotated := Secrets{Current: secret}
	if grace > 0 && c.SignsWithPrevious {
		rotated.Previous = s.Current
		rotated.PreviousUntil = now.Add(grace)
	}
	return rotated, CheckNewSecret(secret, c)
}

// View returns the secret as the API shows it.
func (s Secrets) View(c *contract.Contract, now store.Instant) wire.Secret {
	v := wire.Secret{Secret: s.Current, PublicKey: publicKey(s.Current, c)}
	if now < s.PreviousUntil {
		v.PreviousExpiresAt = s.PreviousUntil.Wire()
	}
	return v
}

// PublicKeys returns what verifies the secrets' ed25519 signatures.
func (s Secrets) PublicKeys(c *contract.Contract, now store.Instant) (wire.PublicKey, error) {
	v := wire.PublicKey{PublicKey: publicKey(s.Current, c)}
	if v.PublicKey == "" {
		return v, problem.New(http.StatusNotFound, "", `an HMAC secret has no public key; rotate it with {"algorithm":"ed25519"}`)
	}
	if now < s.PreviousUntil {
		v.PreviousPublicKey = publicKey(s.Previous, c)
	}
	return v, nil
}

func publicKey(secret string, c *contract.Contract) string {
	key, err := c.Key(secret)
	if err != nil {
		return ""
	}
	public, _ := key.Public()
	return public
}

// Secrets opens an account's signing secrets.
func (s *Service) Secrets(a *store.Account) (Secrets, error) {
	return seal.Open[Secrets](s.box, a.Secrets)
}

func (s *Service) findSecrets(ctx context.Context, who Caller, id string) (Secrets, *contract.Contract, error) {
	a, err := s.Find(ctx, who, id)
	if err != nil {
		return Secrets{}, nil, err
	}
	secrets, err := s.Secrets(a)
	c, namedErr := s.contracts.Named(a.Contract)
	return secrets, c, cmp.Or(err, namedErr)
}

// Secret returns an account's signing secret.
func (s *Service) Secret(ctx context.Context, who Caller, id string) (wire.Secret, error) {
	secrets, c, err := s.findSecrets(ctx, who, id)
	if err != nil {
		return wire.Secret{}, err
	}
	return secrets.View(c, s.store.Now()), nil
}

// PublicKey returns the public key of an account's ed25519 secret.
func (s *Service) PublicKey(ctx context.Context, who Caller, id string) (wire.PublicKey, error) {
	secrets, c, err := s.findSecrets(ctx, who, id)
	if err != nil {
		return wire.PublicKey{}, err
	}
	return secrets.PublicKeys(c, s.store.Now())
}

// RotateSecret replaces an account's signing secret.
func (s *Service) RotateSecret(who Caller, named string, r wire.Rotation, key string) (wire.Secret, error) {
	id, err := who.For(named)
	if err != nil {
		return wire.Secret{}, err
	}
	once, err := idempotency.New(who.Role, key, "rotate account", r)
	if err != nil {
		return wire.Secret{}, err
	}
	s.Charge(who, RotationCost)
	return idempotency.Write(s.store, s.box, id, once, func(tx *store.Tx) (wire.Secret, error) {
		a, err := Lock(tx, id)
		if err != nil {
			return wire.Secret{}, err
		}
		c, err := s.contracts.Named(a.Contract)
		if err != nil {
			return wire.Secret{}, err
		}
		return s.Rotate(tx, a, r, c)
	})
}

// Rotate replaces, inside a write, the secret with which an account signs under a contract.
func (s *Service) Rotate(tx *store.Tx, a store.Account, r wire.Rotation, c *contract.Contract) (v wire.Secret, err error) {
	secrets, err := s.Secrets(&a)
	if err != nil {
		return v, err
	}
	own, err := s.contracts.Named(a.Contract)
	if err != nil {
		return v, err
	}
	secrets, err = secrets.Rotate(r, own, tx.Now())
	if err != nil {
		return v, err
	}
	a.Secrets, err = seal.Value(s.box, secrets)
	if err != nil {
		return v, err
	}
	s.Reconfigure(tx, a)
	return secrets.View(c, tx.Now()), CheckSecret("secret", secrets.Current, c)
}
