package postgres

import (
	"context"
	"time"

	"github.com/spool-bot/spool/internal/store"
)

type state struct{ s *Store }

// State implements [store.Store].
func (s *Store) State() store.State { return state{s} }

const unexpired = `(expires IS NULL OR expires > now())`

func (n state) Get(ctx context.Context, key string) (string, error) {
	return fetch(ctx, n.s, func(t *tx) string {
		var value []byte
		t.scan(`SELECT value FROM state WHERE key = $1 AND `+unexpired, args{key}, &value)
		return string(value)
	})
}

func (n state) Put(ctx context.Context, key, value string, ttl time.Duration) error {
	return n.s.asMember(ctx, func(t *tx) {
		if ttl < 0 {
			t.exec(`DELETE FROM state WHERE key = $1`, key)
			return
		}
		t.exec(`INSERT INTO state VALUES ($1, $2, CASE WHEN $3 THEN now() + $4 END) ON CONFLICT (key) DO UPDATE SET value = $2, expires = excluded.expires`,
			key, value, ttl > 0, ttl)
	})
}

func (n state) List(ctx context.Context, prefix string) (map[string]string, error) {
	entries := map[string]string{}
	return entries, n.s.read(ctx, func(t *tx) {
		t.eachNote(prefix, func(key, value string) { entries[key[len(prefix):]] = value })
	})
}

// eachNote visits the entries of the state whose keys have a prefix, at the next flush.
func (t *tx) eachNote(prefix string, visit func(key, value string)) {
	var key, value []byte
	// UTF-8 never has the byte 0xff, so every valid key with the prefix sorts before this bound.
	t.each(`SELECT key, value FROM state WHERE key >= $1 AND key < $2 AND `+unexpired, args{prefix, prefix + "\xff\xff\xff\xff"},
		func() { visit(string(key), string(value)) }, &key, &value)
}

// bookedUntil is where the reservations in the row b end. Those from before the server's clock stepped back are forgotten,
// as they would hold for the length of the step. It reads the clock anew, since now() may be older than the row.
const bookedUntil = `(CASE WHEN b.until <= clock_timestamp() + b.reach THEN greatest(b.until, now()) ELSE now() END)`

// Book implements [store.Cluster].
func (s *Store) Book(ctx context.Context, key string, span time.Duration) (time.Duration, error) {
	return fetch(ctx, s, func(t *tx) (reach time.Duration) {
		t.scan(`INSERT INTO bookings AS b VALUES ($1, now() + $2, $2) ON CONFLICT (key) DO UPDATE
			SET (until, reach) = (SELECT ending, ending - now() FROM (SELECT `+bookedUntil+` + $2 AS ending) next) RETURNING until - now()`,
			args{key, span}, &reach)
		return reach
	})
}

// Block implements [store.Cluster].
func (s *Store) Block(ctx context.Context, key string, span time.Duration) error {
	return s.read(ctx, func(t *tx) {
		t.exec(`INSERT INTO bookings AS b VALUES ($1, now() + $2, $2) ON CONFLICT (key) DO UPDATE
			SET (until, reach) = (SELECT ending, ending - now() FROM (SELECT greatest(`+bookedUntil+`, excluded.until) AS ending) next)`, key, span)
	})
}

// Booked implements [store.Cluster].
func (s *Store) Booked(ctx context.Context, keys ...string) ([]time.Duration, error) {
	reach := make([]time.Duration, len(keys))
	return reach, s.read(ctx, func(t *tx) {
		for i, key := range keys {
			t.each(`SELECT `+bookedUntil+` - now() FROM bookings b WHERE key = $1`, args{key}, func() {}, &reach[i])
		}
	})
}
