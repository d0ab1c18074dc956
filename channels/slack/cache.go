package slack

import (
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// maxCached bounds the entries of one cache. Beyond it, arbitrary ones make room.
const maxCached = 10000

// cache keeps what was loaded for a while. Concurrent loads of one key are shared.
type cache[V any] struct {
	ttl     time.Duration
	loading singleflight.Group

	mu      sync.Mutex
	entries map[string]entry[V]
}

type entry[V any] struct {
	value   V
	expires time.Time
}

func newCache[V any](ttl time.Duration) *cache[V] {
	return &cache[V]{ttl: ttl, entries: map[string]entry[V]{}}
}

// get returns the value for a key, loading it if need be. Errors are not kept.
func (c *cache[V]) get(key string, load func() (V, error)) (V, error) {
	shared, err, _ := c.loading.Do(key, func() (any, error) {
		c.mu.Lock()
		e := c.entries[key]
		c.mu.Unlock()
		if time.Now().Before(e.expires) {
			return e.value, nil
		}
		value, err := load()
		if err == nil {
			c.put(key, value)
		}
		return value, err
	})
	return shared.(V), err
}

func (c *cache[V]) put(key string, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for other := range c.entries {
		if len(c.entries) < maxCached {
			break
		}
		delete(c.entries, other)
	}
	c.entries[key] = entry[V]{value, time.Now().Add(c.ttl)}
}
