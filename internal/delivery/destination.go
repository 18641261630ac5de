package delivery

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/egress"
	"github.com/ringback-dev/ringback/internal/support/problem"
	"github.com/ringback-dev/ringback/internal/support/seal"
	"github.com/ringback-dev/ringback/internal/store"
)

// destination is what an attempt needs of an endpoint or a callback.
type destination struct {
	url *egress.URL
	// sealedURL is the URL as the log has it.
	sealedURL []byte
	// own is nil for a callback that came with no secret.
	own, ofAccount *signer

	headers  []egress.Header
	identity func() (*egress.Identity, error) // nil if there is none
	tokens   *tokens                          // likewise
}

func (s *Service) newDestination(rawURL string, own *signer) (destination, error) {
	u, err := egress.Parse(rawURL, false)
	if err != nil {
		return destination{}, fmt.Errorf("a stored URL: %w", err)
	}
	sealed, err := seal.Value(s.Box, u.Redacted())
	return destination{url: u, sealedURL: sealed, own: own}, err
}

func (d *destination) signerFor(c *contract.Contract) *signer {
	if d.own == nil || c.Secret == contract.SecretOfAccount {
		return d.ofAccount
	}
	return d.own
}

// signer holds secrets, and their keys under the contract that last used them.
type signer struct {
	secrets account.Secrets
	parsed  atomic.Pointer[parsedKeys]
}

type parsedKeys struct {
	contract *contract.Contract
	keys     []*contract.Key
}

func (s *signer) keys(c *contract.Contract, now store.Instant) ([]*contract.Key, error) {
	p := s.parsed.Load()
	if p == nil || p.contract != c {
		current, err := c.Key(s.secrets.Current)
		if err != nil {
			return nil, fmt.Errorf("the signing secret does not suit the contract %s: %w", c.Name, err)
		}
		p = &parsedKeys{c, []*contract.Key{current}}
		if s.secrets.Previous != "" && c.SignsWithPrevious {
			if previous, err := c.Key(s.secrets.Previous); err == nil {
				p.keys = append(p.keys, previous)
			}
		}
		s.parsed.Store(p)
	}
	if now >= s.secrets.PreviousUntil {
		return p.keys[:1], nil
	}
	return p.keys, nil
}

// Callback is a URL and secret given with one job or one event.
type Callback struct {
	URL    string `json:"url"`
	Secret string `json:"secret,omitempty"`
	// Types limits a job's callback to some of its events.
	Types []string `json:"types,omitempty"`
}

// CheckCallback returns the callback that a request gives under a contract, or nil if it gives none.
func (s *Service) CheckCallback(cb Callback, c *contract.Contract) (*Callback, error) {
	if strings.TrimSpace(cb.URL) == "" {
		if cb.Secret != "" || len(cb.Types) > 0 {
			return nil, problem.Invalid("webhook_url", "required with webhook_secret or webhook_events")
		}
		return nil, nil
	}
	u, err := s.Egress.Check(cb.URL, c.HTTPSOnly)
	if err != nil {
		return nil, problem.Invalid("webhook_url", "%v", err)
	}
	cb.URL = u.Raw()
	if cb.Secret == "" || c.Secret == contract.SecretOfAccount {
		return &cb, nil
	}
	return &cb, account.CheckSecret("webhook_secret", cb.Secret, c)
}

func (s *Service) callbackDestination(cb *Callback, r *routes) (*destination, error) {
	var own *signer
	if cb.Secret != "" {
		own = &signer{secrets: account.Secrets{Current: cb.Secret}}
	}
	d, err := s.newDestination(cb.URL, own)
	d.ofAccount = r.signer
	return &d, err
}

// openCallback returns the destination of a delivery's sealed callback.
func (s *Service) openCallback(sealed []byte, r *routes) (*destination, error) {
	cb, err := seal.Open[Callback](s.Box, sealed)
	if err != nil {
		return nil, err
	}
	return s.callbackDestination(&cb, r)
}

// callbackLane numbers the lane of an account's callbacks to one origin. It is negative, so no endpoint has it.
func callbackLane(account string, u *egress.URL) int64 {
	sum := sha256.Sum256([]byte(account + " " + u.Origin()))
	return -1 - int64(binary.BigEndian.Uint64(sum[:])>>2)
}
