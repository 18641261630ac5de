package filter

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const maxCacheBytes = 32 << 20

// cache keeps compiled filters. When it is full, the account that has the most loses its least recently used,
// so that one account's filters cannot push out everyone else's.
type cache struct {
	mu              sync.Mutex
	bytes, maxBytes int
	accounts        map[string]*accountCache
}

type accountCache struct {
	account  string
	bytes    int
	programs *simplelru.LRU[string, *program]
}

func newCache(maxBytes int) *cache {
	return &cache{maxBytes: maxBytes, accounts: map[string]*accountCache{}}
}

func (c *cache) get(account, source string) (*program, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.accounts[account]
	if a == nil {
		return nil, false
	}
	return a.programs.Get(source)
}

func (c *cache) add(account, source string, p *program) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := c.accounts[account]
	if a == nil {
		programs, _ := simplelru.NewLRU[string, *program](math.MaxInt, nil) // it refuses only a size of 0
		a = &accountCache{account: account, programs: programs}
		c.accounts[account] = a
	}
	if a.programs.Contains(source) {
		return
	}
	a.programs.Add(source, p)
	a.bytes += p.bytes
	c.bytes += p.bytes
	for c.bytes > c.maxBytes {
		c.evict(c.largest())
	}
}

func (c *cache) largest() *accountCache {
	var largest *accountCache
	for _, a := range c.accounts {
		if largest == nil || a.bytes > largest.bytes {
			largest = a
		}
	}
	return largest
}

func (c *cache) evict(a *accountCache) {
	_, p, _ := a.programs.RemoveOldest()
	a.bytes -= p.bytes
	c.bytes -= p.bytes
	if a.programs.Len() == 0 {
		delete(c.accounts, a.account)
	}
}
