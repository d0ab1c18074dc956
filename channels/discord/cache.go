package discord

import (
	"sync"
	"time"
)

// cache is a bounded map that is safe for concurrent use. It keeps at least
// the last size entries that were written, and at most twice as many.
type cache[V any] struct {
	size int
	ttl  time.Duration // zero for no expiry

	mu         sync.Mutex
	young, old map[string]entry[V]
}

type entry[V any] struct {
	value V
	at    time.Time
}

func newCache[V any](size int, ttl time.Duration) *cache[V] {
	return &cache[V]{size: size, ttl: ttl, young: map[string]entry[V]{}}
}

func (c *cache[V]) get(key string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.find(key)
}

func (c *cache[V]) find(key string) (value V, ok bool) {
	e, ok := c.young[key]
	if !ok {
		e, ok = c.old[key]
	}
	if !ok || c.ttl > 0 && time.Since(e.at) > c.ttl {
		return value, false
	}
	return e.value, true
}

func (c *cache[V]) put(key string, value V) {
	c.update(key, func(V, bool) (V, bool) { return value, true })
}

// update stores what f makes of an entry, if f says so.
func (c *cache[V]) update(key string, f func(old V, found bool) (value V, store bool)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, store := f(c.find(key))
	if !store {
		return
	}
	if _, present := c.young[key]; !present && len(c.young) >= c.size {
		c.young, c.old = map[string]entry[V]{}, c.young
	}
	c.young[key] = entry[V]{value, time.Now()}
}

// load returns an entry, and fetches it if it is missing.
func (c *cache[V]) load(key string, fetch func() (V, error)) (V, error) {
	if value, ok := c.get(key); ok {
		return value, nil
	}
	value, err := fetch()
	if err == nil {
		c.put(key, value)
	}
	return value, err
}
