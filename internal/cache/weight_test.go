package cache_test

import (
	"testing"

	"github.com/spool-bot/spool/internal/cache"
)

func TestOldestValuesMakeRoomForAHeavyOne(t *testing.T) {
	c := cache.NewWeighted[string](10, 0, 10, func(weight int) int { return weight })
	c.Put("old", 4)
	c.Put("replaced", 6)
	c.Put("replaced", 4)
	c.Put("new", 6)
	for key, want := range map[string]bool{"old": false, "replaced": true, "new": true} {
		if _, kept := c.Get(key); kept != want {
			t.Errorf("%s is kept: %v", key, kept)
		}
	}
}
