package channels

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	firstBackoff = 200 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

// Backoff spaces out attempts. Its zero value is ready, and assigning that resets it.
type Backoff struct{ last time.Duration }

// Wait sleeps after the failure err: twice as long as last time, or as long
// as the platform asked. It reports false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context, err error) bool {
	b.last = min(max(2*b.last, firstBackoff), maxBackoff)
	wait := b.last/2 + rand.N(b.last/2) //nolint:gosec // Jitter needs no secrecy.
	if e, ok := errors.AsType[*Error](err); ok {
		wait = max(wait, e.Wait)
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}
