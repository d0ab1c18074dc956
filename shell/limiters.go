package shell

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/spool-bot/spool/internal/backoff"
	"github.com/spool-bot/spool/internal/fair"
)

// recent is the age up to which an event counts against a cluster's limit. Older ones are being caught up on, by one node.
const recent = time.Minute

// sharedLimits is where the nodes of a cluster keep a limit together. Its cluster is nil for a process that is alone.
type sharedLimits struct {
	cluster Cluster
	prefix  string
}

func (c sharedLimits) within(name string) sharedLimits {
	return sharedLimits{c.cluster, c.prefix + name + ":"}
}

// limiters is one rate limit for each of many keys. It forgets those that are at rest.
// While a cluster's database cannot be reached, each node keeps the limit by itself.
type limiters struct {
	sharedLimits
	every time.Duration
	burst int

	mu      sync.Mutex
	byKey   map[string]*rate.Limiter
	pruneAt int
	queues  map[string]*queue // of the keys that are being waited for
}

// queue lets one waiter at a time book an event, so that people take turns and nobody books far ahead.
type queue struct {
	turn    *fair.Semaphore
	waiters int
}

// newLimiters allows one event in every so long, or with zero any number.
func newLimiters(c sharedLimits, every time.Duration, burst int) *limiters {
	if every == 0 {
		c.cluster = nil
	}
	return &limiters{sharedLimits: c, every: every, burst: burst, byKey: map[string]*rate.Limiter{}, queues: map[string]*queue{}}
}

func (l *limiters) get(key string) *rate.Limiter {
	if l.every == 0 {
		key = ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byKey[key] == nil {
		if len(l.byKey) >= l.pruneAt {
			maps.DeleteFunc(l.byKey, func(_ string, r *rate.Limiter) bool { return r.Tokens() >= float64(l.burst) })
			l.pruneAt = 2*len(l.byKey) + 100
		}
		l.byKey[key] = rate.NewLimiter(rate.Every(l.every), l.burst)
	}
	return l.byKey[key]
}

// book counts an event against the cluster's limit, and returns how long it is until the limit covers that.
func (l *limiters) book(ctx context.Context, key string) (wait time.Duration, booked bool) {
	if l.cluster == nil {
		return 0, false
	}
	reach, err := l.cluster.Book(ctx, l.prefix+key, l.every)
	return reach - time.Duration(l.burst)*l.every, err == nil
}

// join returns a key's queue, which is kept until leave is called.
func (l *limiters) join(key string) (q *queue, leave func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues[key] == nil {
		l.queues[key] = &queue{turn: fair.NewSemaphore(1, 1)}
	}
	q = l.queues[key]
	q.waiters++
	return q, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		q.waiters--
		if q.waiters == 0 {
			delete(l.queues, key)
		}
	}
}

// wait returns when an event may happen for the context's person.
func (l *limiters) wait(ctx context.Context, key string) error {
	if l.every == 0 {
		return ctx.Err()
	}
	q, leave := l.join(key)
	defer leave()
	release, err := q.turn.Acquire(ctx, 1)
	if err != nil {
		return err
	}
	defer release()
	wait, booked := l.book(ctx, key)
	if !booked {
		return l.get(key).Wait(ctx)
	}
	backoff.Sleep(ctx, wait)
	return ctx.Err()
}

// take counts an event, unless that would be one too many. It then returns nil, and otherwise what undoes it.
func (l *limiters) take(ctx context.Context, key string, at time.Time) (refund func()) {
	own := l.get(key)
	if !own.AllowN(at, 1) {
		return nil
	}
	var wait time.Duration
	var booked bool
	if time.Since(at) < recent {
		wait, booked = l.book(ctx, key)
	}
	refund = func() {
		own.AllowN(at, -1)
		if booked {
			_, _ = l.cluster.Book(ctx, l.prefix+key, -l.every) // Failing that, it runs out.
		}
	}
	if booked && wait > 0 {
		refund()
		return nil
	}
	return refund
}

func (l *limiters) allow(ctx context.Context, key string) bool {
	return l.take(ctx, key, time.Now()) != nil
}

// spare reports whether one more event would leave room for another.
func (l *limiters) spare(ctx context.Context, key string) bool {
	if l.every == 0 {
		return true
	} else if room := l.get(key).Tokens() >= 2; !room || l.cluster == nil {
		return room
	}
	reach, err := l.cluster.Booked(ctx, l.prefix+key)
	return err == nil && reach[0] <= time.Duration(l.burst-2)*l.every
}
