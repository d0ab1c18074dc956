package bolt

import (
	"context"
	"time"

	"github.com/spool-bot/spool/internal/store"
)

type state struct{ s *Store }

// State implements [store.Store].
func (s *Store) State() store.State { return state{s} }

func (n state) Get(_ context.Context, key string) (string, error) {
	return fetch(n.s, func(t *tx) string {
		value, _ := unexpired(t.get(bucketState, key), time.Now())
		return value
	})
}

func (n state) Put(ctx context.Context, key, value string, ttl time.Duration) error {
	var expires time.Time
	if ttl != 0 {
		expires = time.Now().Add(ttl)
	}
	return n.s.update(ctx, func(t *tx) { t.put(bucketState, key, expiring(expires, value)) })
}

func (n state) List(_ context.Context, prefix string) (map[string]string, error) {
	return fetch(n.s, func(t *tx) map[string]string {
		entries, now := map[string]string{}, time.Now()
		for k, v := range t.scan(bucketState, prefix, "") {
			if value, holds := unexpired(v, now); holds {
				entries[k[len(prefix):]] = value
			}
		}
		return entries
	})
}
