package channels

import (
	"context"
	"errors"
	"time"

	"github.com/spool-bot/spool/internal/backoff"
)

// delays begin at 100 to 200 ms, and double up to between 15 and 30 s.
var delays = backoff.Policy{First: 100 * time.Millisecond, Max: 15 * time.Second, Jitter: 1}

// Backoff spaces out attempts. Its zero value is ready, and assigning that resets it.
type Backoff struct{ tries int }

// Wait sleeps after the failure err: twice as long as last time, or as long
// as the platform asked. It reports false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context, err error) bool {
	wait := delays.Delay(b.tries)
	b.tries++
	if e, ok := errors.AsType[*Error](err); ok {
		wait = max(wait, e.Wait)
	}
	return backoff.Sleep(ctx, wait)
}
