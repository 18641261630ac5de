package account

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"strings"
	"time"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

const (
	signInLifetime      = 12 * time.Hour
	defaultLinkLifetime = time.Hour
	maxLinkLifetime     = 30 * 24 * time.Hour
)

// pass is what a token holds, sealed. No node keeps anything of it: the key
// that it rests on is looked up at each use, so it ends when that key does.
type pass struct {
	Key     keyHash       `json:"key"`
	Expires store.Instant `json:"expires"`
	// Account narrows the key to one account. Born tells that from a later one of the same id.
	Account string `json:"account,omitempty"`
	Born    int64  `json:"born,omitzero"`
	// Visit says that the operator has narrowed it, and may widen it again.
	Visit bool `json:"visit,omitzero"`
}

// SignIn is somebody's access to the dashboard, by a key or a portal link.
type SignIn struct {
	Caller
	// Token stands for it in a cookie or a link.
	Token   string
	Expires wire.Time
	// Name is the account's name or else its id, and empty for the operator.
	Name string
	pass pass
}

// Visiting reports whether this is the operator, seeing what one customer sees.
func (in SignIn) Visiting() bool { return in.pass.Visit }

var errSignedOut = unauthorized("the link or sign-in has expired, or its key has been revoked")

// SignIn starts a sign-in with a key's own rights.
func (s *Service) SignIn(ctx context.Context, key string) (SignIn, error) {
	who, err := s.Authenticate(ctx, key)
	if err := cmp.Or(err, who.MustBeAdminOrAccount()); err != nil {
		return SignIn{}, err
	}
	return s.issue(ctx, who, pass{Key: sha256.Sum256([]byte(key)), Expires: s.store.Now().Add(signInLifetime)}, who.Account)
}

// Resume returns the sign-in of a token.
func (s *Service) Resume(ctx context.Context, token string) (SignIn, error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(strings.TrimSpace(token)) // what is not base64 does not open either
	p, err := seal.Open[pass](s.box, sealed)
	if err != nil || p.Expires <= s.store.Now() {
		return SignIn{}, errSignedOut
	}
	who, err := s.authenticate(ctx, p.Key)
	if err != nil {
		return SignIn{}, err
	}
	in := SignIn{Caller: who, Token: token, Expires: p.Expires.Wire(), pass: p}
	if p.Account == "" {
		return in, nil
	}
	a, err := s.store.Account(ctx, p.Account)
	if a == nil || a.Seq != p.Born {
		return SignIn{}, cmp.Or(err, errSignedOut)
	}
	in.Caller = Caller{Role: wire.RoleAccount, Account: a.ID}
	in.Name = cmp.Or(a.Name, a.ID)
	return in, nil
}

// Visit narrows the operator's sign-in to one account. With no account it ends a visit.
func (s *Service) Visit(ctx context.Context, in SignIn, account string) (SignIn, error) {
	who := in.Caller
	if in.Visiting() {
		who = Caller{Role: wire.RoleAdmin}
	}
	if err := who.MustBeAdmin("open another account's portal"); err != nil {
		return SignIn{}, err
	}
	return s.issue(ctx, who, pass{Key: in.pass.Key, Expires: in.pass.Expires, Visit: account != ""}, account)
}

// PortalLink returns the sign-in that a link to an account's portal carries. It rests on the key that asks for it.
func (s *Service) PortalLink(ctx context.Context, key, account string, n wire.NewPortalLink) (SignIn, error) {
	who, err := s.Authenticate(ctx, key)
	if err != nil {
		return SignIn{}, err
	}
	return s.link(ctx, who, sha256.Sum256([]byte(key)), account, n)
}

// Invite is [Service.PortalLink] from the dashboard. Only the operator may, or a link could renew itself for ever.
func (s *Service) Invite(ctx context.Context, in SignIn, account string, n wire.NewPortalLink) (SignIn, error) {
	if err := mayChange(in.Caller, account, "make a portal link here"); err != nil {
		return SignIn{}, err
	}
	return s.link(ctx, in.Caller, in.pass.Key, account, n)
}

func (s *Service) link(ctx context.Context, who Caller, key keyHash, named string, n wire.NewPortalLink) (SignIn, error) {
	id, err := who.For(named)
	if err != nil {
		return SignIn{}, err
	}
	lifetime, err := problem.Lifetime("expires_in", n.ExpiresIn, defaultLinkLifetime, maxLinkLifetime)
	if err != nil {
		return SignIn{}, err
	}
	return s.issue(ctx, who, pass{Key: key, Expires: s.store.Now().Add(lifetime)}, id)
}

// issue seals a pass, narrowed to an account if one is named.
func (s *Service) issue(ctx context.Context, who Caller, p pass, account string) (SignIn, error) {
	if account != "" {
		a, err := s.Find(ctx, who, account)
		if err != nil {
			return SignIn{}, err
		}
		p.Account = a.ID
		p.Born = a.Seq
	}
	sealed, err := seal.Value(s.box, p)
	if err != nil {
		return SignIn{}, err
	}
	return s.Resume(ctx, base64.RawURLEncoding.EncodeToString(sealed))
}
