package knowledge

import (
	"context"
	"sync"
	"time"
)

const (
	// rescanEvery is how often a folder that nobody searches is looked at.
	rescanEvery = time.Minute
	// defaultPatience is how long a search waits for background work, before it makes do with what is there.
	defaultPatience = 3 * time.Second
	// reportEvery is how often long work logs its progress.
	reportEvery = 5 * time.Second
)

// loop repeats a pass of background work: now and then, and when somebody asks.
type loop struct {
	patience time.Duration
	wanted   chan struct{}

	mu sync.Mutex
	// next is closed when the pass that has not begun yet ends.
	next chan struct{}
	// began is when the current pass started. It is zero between passes.
	began time.Time
}

func newLoop() *loop {
	return &loop{patience: defaultPatience, wanted: make(chan struct{}, 1), next: make(chan struct{})}
}

// run makes passes until ctx ends. Each returns how long the next may wait.
func (l *loop) run(ctx context.Context, pass func(context.Context) time.Duration) {
	for ctx.Err() == nil {
		l.mu.Lock()
		done := l.next
		l.next, l.began = make(chan struct{}), time.Now()
		l.mu.Unlock()
		pause := pass(ctx)
		l.mu.Lock()
		l.began = time.Time{}
		l.mu.Unlock()
		close(done)
		select {
		case <-l.wanted:
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

func (l *loop) wake() {
	select {
	case l.wanted <- struct{}{}:
	default:
	}
}

// catchUp asks for a new pass and waits for its end, unless that takes long.
func (l *loop) catchUp(ctx context.Context) {
	l.mu.Lock()
	done, patience := l.next, l.patience
	if !l.began.IsZero() {
		patience -= time.Since(l.began)
	}
	l.mu.Unlock()
	l.wake()
	select {
	case <-done:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

// progressTimer says when long work should next log its progress.
type progressTimer struct{ last time.Time }

func (p *progressTimer) due(every time.Duration) bool {
	if time.Since(p.last) < every {
		return false
	}
	p.last = time.Now()
	return true
}
