// Package cache provides a bounded in-memory cache whose entries may expire.
package cache

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
)

// Cache drops its least recently used entry when it is full. It is safe for concurrent use.
//
// Expiry is checked on each read, so a cache has no goroutine and needs no closing.
// The library's own expiring cache starts one that cannot be stopped.
type Cache[K comparable, V any] struct {
	ttl     time.Duration
	loading singleflight.Group

	mu      sync.Mutex
	entries *simplelru.LRU[K, entry[V]]
	// weight is the sum of what weigh gives for each value.
	weigh             func(V) int
	weight, maxWeight int
}

type entry[V any] struct {
	value V
	// expires is zero for an entry that never does.
	expires time.Time
}

// New returns a cache of at most size entries, each valid for ttl, or for good if ttl is zero.
// It panics unless size is positive.
func New[K comparable, V any](size int, ttl time.Duration) *Cache[K, V] {
	return NewWeighted[K](size, ttl, 0, func(V) int { return 0 })
}

// NewWeighted is [New] for values of very different sizes. It also keeps the sum of their weights within maxWeight.
func NewWeighted[K comparable, V any](size int, ttl time.Duration, maxWeight int, weigh func(V) int) *Cache[K, V] {
	c := &Cache[K, V]{ttl: ttl, weigh: weigh, maxWeight: maxWeight}
	entries, err := simplelru.NewLRU(size, func(_ K, dropped entry[V]) { c.weight -= weigh(dropped.value) })
	if err != nil {
		panic(err)
	}
	c.entries = entries
	return c
}

// Get returns the value of a key, and whether it has one that is still valid.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.get(key)
}

// Put sets the value of a key.
func (c *Cache[K, V]) Put(key K, value V) {
	c.PutFor(key, value, c.ttl)
}

// PutFor sets the value of a key, with a lifetime of its own in place of the cache's.
func (c *Cache[K, V]) PutFor(key K, value V, ttl time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(key, value, ttl)
}

// Take removes a key, and returns what [Cache.Get] would have.
func (c *Cache[K, V]) Take(key K) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, found := c.get(key)
	c.entries.Remove(key)
	return value, found
}

// Update calls change with the current value of a key, and stores the result if change says so.
// The cache is locked meanwhile, so change must not use it.
func (c *Cache[K, V]) Update(key K, change func(old V, found bool) (value V, store bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, store := change(c.get(key)); store {
		c.put(key, value, c.ttl)
	}
}

// Load returns the value of a key, and fetches it if there is none. Errors are not cached.
// Callers that miss the same key at the same time share one fetch, unless the one who began it is cancelled.
func (c *Cache[K, V]) Load(key K, fetch func() (V, error)) (V, error) {
	if value, found := c.Get(key); found {
		return value, nil
	}
	for {
		fetchedHere := false
		shared, err, _ := c.loading.Do(fmt.Sprintf("%#v", key), func() (any, error) {
			// Another fetch may have finished since the miss.
			if value, found := c.Get(key); found {
				return value, nil
			}
			fetchedHere = true
			value, err := fetch()
			if err == nil {
				c.Put(key, value)
			}
			return value, err
		})
		if fetchedHere || !errors.Is(err, context.Canceled) {
			value, _ := shared.(V)
			return value, err
		}
	}
}

func (c *Cache[K, V]) get(key K) (value V, found bool) {
	e, found := c.entries.Get(key)
	if found && !e.expires.IsZero() && !time.Now().Before(e.expires) {
		c.entries.Remove(key)
		return value, false
	}
	return e.value, found
}

func (c *Cache[K, V]) put(key K, value V, ttl time.Duration) {
	e := entry[V]{value: value}
	if ttl > 0 {
		e.expires = time.Now().Add(ttl)
	}
	c.entries.Remove(key) // Add would replace a value without giving its weight back.
	c.entries.Add(key, e)
	c.weight += c.weigh(value)
	for c.weight > c.maxWeight && c.entries.Len() > 0 {
		c.entries.RemoveOldest()
	}
}
