package resident

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAQuietProcessIsTrimmed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var allocated, trims atomic.Uint64
		allocated.Store(10 * quietBytes)
		go trimWhenQuiet(t.Context(), allocated.Load, func() { trims.Add(1) })
		time.Sleep(time.Second)
		for minute, step := range []struct{ allocates, trims uint64 }{{quietBytes, 1}, {quietBytes - 1, 2}, {2 * quietBytes, 2}, {0, 3}} {
			allocated.Add(step.allocates)
			time.Sleep(time.Minute)
			if trims.Load() != step.trims {
				t.Errorf("after minute %d it was trimmed %d times, want %d", minute+1, trims.Load(), step.trims)
			}
		}
	})
}
