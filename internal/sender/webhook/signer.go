package webhook

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/ringback-dev/ringback/internal/account"
	"github.com/ringback-dev/ringback/internal/contract"
	"github.com/ringback-dev/ringback/internal/store"
)

// Signer has some signing secrets, and their keys under the contract that last used them.
type Signer struct {
	Secrets account.Secrets
	parsed  atomic.Pointer[parsedKeys]
}

type parsedKeys struct {
	contract *contract.Contract
	keys     []*contract.Key
}

// keys returns the current key and, during a rotation's grace period, the previous one.
func (s *Signer) keys(c *contract.Contract, now time.Time) ([]*contract.Key, error) {
	parsed := s.parsed.Load()
	if parsed == nil || parsed.contract != c {
		keys, err := s.parse(c)
		if err != nil {
			return nil, err
		}
		parsed = &parsedKeys{c, keys}
		s.parsed.Store(parsed)
	}
	if store.Instant(now.UnixNano()) >= s.Secrets.PreviousUntil {
		return parsed.keys[:1], nil
	}
	return parsed.keys, nil
}

func (s *Signer) parse(c *contract.Contract) ([]*contract.Key, error) {
	current, err := c.Key(s.Secrets.Current)
	if err != nil {
		return nil, fmt.Errorf("the signing secret does not suit the contract %s: %w", c.Name, err)
	}
	keys := []*contract.Key{current}
	if s.Secrets.Previous != "" && c.SignsWithPrevious {
		previous, err := c.Key(s.Secrets.Previous)
		if err == nil {
			keys = append(keys, previous)
		}
	}
	return keys, nil
}
