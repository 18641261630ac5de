// Package cache keeps rows that are read on every request and that another node may change.
package cache

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// MaxAge is how long a value is trusted, and so how long a change takes to reach the other nodes.
const MaxAge = time.Second

// Cache has the values that were used last.
type Cache[K comparable, V any] struct {
	entries *lru.Cache[K, entry[V]]
}

type entry[V any] struct {
	value  V
	loaded time.Time
}

// New returns a cache with room for so many values.
func New[K comparable, V any](size int) *Cache[K, V] {
	entries, _ := lru.New[K, entry[V]](size) // it refuses only a size of 0
	return &Cache[K, V]{entries}
}

// Get returns a key's value, and calls load if it has none that is young enough.
// load gets the old value, or the zero value, to reuse what has not changed. A failure is not kept.
func (c *Cache[K, V]) Get(key K, load func(old V) (V, error)) (V, error) {
	known, ok := c.entries.Get(key)
	if ok && time.Since(known.loaded) <= MaxAge {
		return known.value, nil
	}
	began := time.Now()
	value, err := load(known.value)
	if err == nil {
		c.entries.Add(key, entry[V]{value, began})
	}
	return value, err
}

// Remove has a change on this node take effect at once.
func (c *Cache[K, V]) Remove(key K) { c.entries.Remove(key) }

// Purge is [Cache.Remove] for every key.
func (c *Cache[K, V]) Purge() { c.entries.Purge() }
