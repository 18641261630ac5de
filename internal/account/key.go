package account

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/idempotency"
	"github.com/ringback-dev/ringback/internal/support/paging"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/wire"
)

// A key has 130 random bits, so a plain hash cannot be reversed.
type keyHash = [sha256.Size]byte

// NewKey returns a new API key.
func NewKey(role wire.Role) string { return "rb_" + string(role) + "_" + strings.ToLower(rand.Text()) }

// KeyFrom returns the one key that a secret leads to. The secret cannot be learnt from it.
func KeyFrom(role wire.Role, secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("ringback key"))
	return "rb_" + string(role) + "_" + hex.EncodeToString(mac.Sum(nil)[:20])
}

// Authenticate returns the owner of a key or a job token.
func (s *Service) Authenticate(ctx context.Context, key string) (Caller, error) {
	if key == "" {
		return Caller{}, unauthorized("no key; send one as Authorization: Bearer KEY or X-API-Key: KEY")
	}
	if IsJobToken(key) {
		return s.authenticateToken(ctx, sha256.Sum256([]byte(key)))
	}
	return s.authenticate(ctx, sha256.Sum256([]byte(key)))
}

func (s *Service) authenticate(ctx context.Context, hash keyHash) (Caller, error) {
	if subtle.ConstantTimeCompare(hash[:], s.adminKey[:]) == 1 {
		return Caller{Role: wire.RoleAdmin}, nil
	}
	k, err := s.keys.Get(hash, func(*store.Key) (*store.Key, error) {
		k, err := s.store.KeyByHash(ctx, hash[:])
		if k == nil {
			return nil, cmp.Or(err, unauthorized("the key is wrong or has been revoked"))
		}
		return k, nil
	})
	if err != nil {
		return Caller{}, err
	}
	if k.Expires != 0 && k.Expires <= s.store.Now() {
		return Caller{}, unauthorized("the key expired at " + k.Expires.Wire().String() + "; ask the operator for a new one")
	}
	return Caller{Role: k.Role, Account: k.Account}, nil
}

func unauthorized(why string) error { return problem.New(http.StatusUnauthorized, "", "%s", why) }

// CreateKey makes a key. Only its answer ever shows it.
func (s *Service) CreateKey(who Caller, n wire.NewKey, idempotencyKey string) (wire.Key, error) {
	n.Account = strings.TrimSpace(n.Account)
	if n.Account != "" {
		n.Role = cmp.Or(n.Role, wire.RoleAccount)
	}
	once, err := idempotency.New(who.Role, idempotencyKey, "key", n)
	if err := cmp.Or(who.MustBeAdmin("make keys"), s.checkKey(n), err); err != nil {
		return wire.Key{}, err
	}
	key := NewKey(n.Role)
	hash := sha256.Sum256([]byte(key))
	owner := cmp.Or(n.Account, wire.OperatorAccount)
	return idempotency.Write(s.store, s.box, owner, once, func(tx *store.Tx) (wire.Key, error) {
		if _, err := Lock(tx, owner); err != nil {
			return wire.Key{}, err
		}
		row := store.Key{
			ID: tx.NewID(), Hash: hash[:], Role: n.Role, Account: n.Account, Name: n.Name,
			Hint: key[len(key)-4:], Expires: store.At(n.ExpiresAt.Time),
		}
		tx.AddKey(row)
		v, err := keyView(&row)
		v.Key = key
		return v, err
	})
}

func (s *Service) checkKey(n wire.NewKey) error {
	switch {
	case n.Role != wire.RoleAdmin && n.Role != wire.RoleAccount && n.Role != wire.RoleWorker:
		return problem.Invalid("role", "must be admin, account or worker")
	case n.Role == wire.RoleAccount && n.Account == "":
		return problem.Invalid("account", "required for an account key")
	case n.Role != wire.RoleAccount && n.Account != "":
		return problem.Invalid("account", "a key of the role %s is not limited to an account; leave it out", n.Role)
	case !n.ExpiresAt.IsZero() && store.At(n.ExpiresAt.Time) <= s.store.Now():
		return problem.Invalid("expires_at", "is in the past")
	}
	return problem.CheckLine("name", n.Name, 256)
}

// Keys lists keys.
func (s *Service) Keys(ctx context.Context, who Caller, f wire.AccountFilter) (wire.List[wire.Key], error) {
	if err := who.MustBeAdmin("list keys"); err != nil {
		return wire.List[wire.Key]{}, err
	}
	fetch := func(w store.Window) (store.Page[store.Key], error) { return s.store.Keys(ctx, f.Account, w) }
	return paging.List(f.Page, wire.Span{}, fetch, keyView)
}

// DeleteKey revokes a key.
func (s *Service) DeleteKey(ctx context.Context, who Caller, id string) error {
	if err := who.MustBeAdmin("revoke keys"); err != nil {
		return err
	}
	return s.store.Write(store.Scope{}, func(tx *store.Tx) error {
		k, err := tx.Read.Key(ctx, store.ParseID(id))
		if k == nil {
			return cmp.Or(err, problem.NotFound("key", id))
		}
		tx.DeleteKey(k.ID)
		tx.OnCommit(func() { s.keys.Remove(keyHash(k.Hash)) })
		return nil
	})
}

func keyView(k *store.Key) (wire.Key, error) {
	return wire.Key{
		ID: k.String(), Hint: k.Hint, CreatedAt: k.Created().Wire(),
		NewKey: wire.NewKey{Role: k.Role, Account: k.Account, Name: k.Name, ExpiresAt: k.Expires.Wire()},
	}, nil
}
