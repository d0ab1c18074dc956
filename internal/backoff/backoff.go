// Package backoff spaces out the attempts at something that keeps failing.
package backoff

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// maxDoublings is enough to take any delay to the longest that a [time.Duration] holds.
const maxDoublings = 63

// Policy describes delays that double with each failure.
type Policy struct {
	// First is the delay after the first failure.
	First time.Duration
	// Max is where the doubling stops. A First that is longer is used as it is.
	Max time.Duration
	// Jitter is the largest share of a delay that is added to it at random,
	// so that callers who failed together do not return together.
	Jitter float64
}

// Delay returns how long to wait after a failed try. Tries are counted from 0.
func (p Policy) Delay(try int) time.Duration {
	// The library varies a delay in both directions, so it is given the middle of the range.
	middle := 1 + p.Jitter/2
	delays := backoff.ExponentialBackOff{
		InitialInterval:     time.Duration(float64(p.First) * middle),
		MaxInterval:         time.Duration(float64(max(p.First, p.Max)) * middle),
		RandomizationFactor: p.Jitter / 2 / middle,
		Multiplier:          2,
	}
	for range min(try, maxDoublings) {
		delays.NextBackOff()
	}
	return delays.NextBackOff()
}

// Sleep waits for d. It reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
