package turn

import (
	"context"
	"sync"
	"time"

	"github.com/spool-bot/spool/internal/store"
)

// expire times out waits as they fall due, until ctx ends. This one goroutine serves all waiting turns.
func (r *Runner) expire(ctx context.Context) {
	// othersEvery is how often a node looks for the waits that other nodes have stored.
	const othersEvery = 2 * time.Second
	_, clustered := r.Queue.(store.Cluster)
	for failing := false; ; {
		next, err := r.Queue.Expire(ctx, time.Now())
		if err != nil && ctx.Err() == nil && !failing {
			r.Log.Error("cannot time out waits", "err", err)
		}
		failing = err != nil
		if failing {
			next = time.Now().Add(storeRetry)
		} else if clustered {
			r.expiry.set(time.Now().Add(othersEvery))
		}
		r.expiry.set(next)
		if !r.expiry.wait(ctx) {
			return
		}
	}
}

// alarm rings at the earliest time that it has been set to since it last rang.
type alarm struct {
	mu    sync.Mutex
	at    time.Time
	timer *time.Timer
}

func newAlarm() *alarm {
	a := &alarm{timer: time.NewTimer(time.Hour)}
	a.timer.Stop()
	return a
}

// set ignores the zero time.
func (a *alarm) set(at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !at.IsZero() && (a.at.IsZero() || at.Before(a.at)) {
		a.at = at
		a.timer.Reset(time.Until(at))
	}
}

// wait reports false if ctx ended first.
func (a *alarm) wait(ctx context.Context) bool {
	select {
	case <-a.timer.C:
		a.mu.Lock()
		defer a.mu.Unlock()
		a.at = time.Time{}
		return true
	case <-ctx.Done():
		return false
	}
}
