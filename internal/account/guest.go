package account

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/ringback-dev/ringback/internal/store"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/wire"
)

// RoleGuest is that of whoever has a job token or a link: one of a customer's own users. No key has it.
const RoleGuest wire.Role = "token"

const jobTokenPrefix = "rb_" + string(RoleGuest) + "_"

// IsJobToken reports whether a credential has the form of one.
func IsJobToken(key string) bool { return strings.HasPrefix(key, jobTokenPrefix) }

// HashKey returns a key or a job token as it is stored.
func HashKey(key string) []byte {
	hash := sha256.Sum256([]byte(key))
	return hash[:]
}

func (s *Service) authenticateToken(ctx context.Context, hash keyHash) (Caller, error) {
	t, err := s.tokens.Get(hash, func(*store.JobToken) (*store.JobToken, error) {
		t, err := s.store.JobTokenByHash(ctx, hash[:])
		if t == nil {
			return nil, cmp.Or(err, unauthorized("the job token is wrong or has expired"))
		}
		t.JobTerms = store.JobTerms{} // they may be large, and only a submit needs them
		return t, nil
	})
	if err != nil {
		return Caller{}, err
	}
	if t.Expires <= s.store.Now() {
		return Caller{}, unauthorized("the job token expired at " + t.Expires.Wire().String())
	}
	_, err = s.authenticate(ctx, keyHash(t.KeyHash))
	if err != nil {
		return Caller{}, endedWithKey(err, "job token")
	}
	return Caller{Role: RoleGuest, Account: t.Account, Guest: t.String(), Token: t}, nil
}

func endedWithKey(err error, what string) error {
	if problem.As(err) == nil {
		return err
	}
	return unauthorized("the " + what + " has ended with the key that made it")
}

// Link is the right to download one output of a job, or all of them.
// Its members' names differ from those of a sign-in, so that neither opens as the other.
type Link struct {
	Account string `json:"la"`
	Job     string `json:"lj"`
	// Output is an index, or negative for the job's output_url.
	Output  int           `json:"lo"`
	Expires store.Instant `json:"le"`
	// Maker is the hash of the key or job token that made it, which is looked up at each use.
	Maker   keyHash `json:"lm"`
	ByToken bool    `json:"lt,omitzero"`
}

// The strict encoding has one spelling for each link.
var linkEncoding = base64.RawURLEncoding.Strict()

// SealLink returns the text of a link that rests on a key or a job token. Nothing of it is stored.
func (s *Service) SealLink(key string, l Link) (string, error) {
	l.Maker = sha256.Sum256([]byte(key))
	l.ByToken = IsJobToken(key)
	sealed, err := seal.Value(s.box, l)
	return linkEncoding.EncodeToString(sealed), err
}

// OpenLink returns what a link's text allows, and its user.
func (s *Service) OpenLink(ctx context.Context, text string) (Caller, Link, error) {
	sealed, err := linkEncoding.DecodeString(text)
	var l Link
	if err == nil {
		l, err = seal.Open[Link](s.box, sealed)
	}
	if err != nil || l.Job == "" {
		return Caller{}, Link{}, unauthorized("the link is wrong or has been cut short")
	}
	if l.Expires <= s.store.Now() {
		return Caller{}, Link{}, unauthorized("the link expired at " + l.Expires.Wire().String())
	}
	if l.ByToken {
		_, err = s.authenticateToken(ctx, l.Maker)
	} else {
		_, err = s.authenticate(ctx, l.Maker)
	}
	if err != nil {
		return Caller{}, Link{}, endedWithKey(err, "link")
	}
	return Caller{Role: RoleGuest, Account: l.Account, Guest: l.Job}, l, nil
}
