// Package resident keeps an idle daemon small: it gives back what starting up, or the last rush, has needed.
package resident

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// startedAfter is when starting up is taken to be over.
	startedAfter = 300 * time.Millisecond
	// A minute in which fewer than quietBytes were allocated, which is some dozens of turns, is a quiet one.
	quietBytes = 8 << 20
)

// Keep returns the heap's free pages to the system once the process has started, and after each quiet minute, until ctx ends.
func Keep(ctx context.Context) { trimWhenQuiet(ctx, allocated, debug.FreeOSMemory) }

func trimWhenQuiet(ctx context.Context, allocated func() uint64, trim func()) {
	var before uint64
	for wait := startedAfter; ; wait = time.Minute {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		if wait == startedAfter || allocated()-before < quietBytes {
			trim()
		}
		before = allocated()
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
