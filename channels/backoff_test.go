package channels

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b Backoff
		for n := range 12 {
			most, start := min(2*delays.First<<n, 2*delays.Max), time.Now()
			if !b.Wait(t.Context(), nil) || time.Since(start) < most/2 || time.Since(start) > most {
				t.Errorf("wait %d took %v, want %v to %v", n, time.Since(start), most/2, most)
			}
		}
	})
}

func TestBackoffWaitsAsAskedOrUntilItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		var b Backoff
		limited, start := fmt.Errorf("poll: %w", &Error{Wait: time.Minute, Err: errors.New("429")}), time.Now()
		if !b.Wait(ctx, limited) || time.Since(start) != time.Minute {
			t.Errorf("waited %v, want a minute", time.Since(start))
		}
		if b.Wait(ctx, limited) || time.Since(start) != 90*time.Second {
			t.Errorf("a wait outlived its context: %v", time.Since(start))
		}
	})
}
