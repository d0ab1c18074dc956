package bolt

import (
	"context"
	"sync"

	"github.com/spool-bot/spool/core/chat"
)

// lanes hands out the threads that may have work, each to one taker at a time, in the order offered.
type lanes struct {
	mu    sync.Mutex
	ready []chat.ThreadID
	// again has an entry for each thread that is ready or taken. It is true if the thread was offered since it was taken.
	again   map[chat.ThreadID]bool
	changed chan struct{} // made by whoever waits
}

func newLanes() *lanes { return &lanes{again: map[chat.ThreadID]bool{}} }

func (l *lanes) offer(id chat.ThreadID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, known := l.again[id]
	l.again[id] = known
	if !known {
		l.ready = append(l.ready, id)
		l.wake()
	}
}

// release ends a take. If the thread was offered meanwhile, it is ready again.
func (l *lanes) release(id chat.ThreadID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end(id, l.again[id])
}

// settle is release for the writer, which makes the offers and so knows better whether there is more.
func (l *lanes) settle(id chat.ThreadID, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end(id, more)
}

func (l *lanes) end(id chat.ThreadID, more bool) {
	if more {
		l.ready = append(l.ready, id)
		l.wake()
		return
	}
	delete(l.again, id)
	if len(l.again) == 0 {
		l.wake()
	}
}

func (l *lanes) take(ctx context.Context) (id chat.ThreadID, err error) {
	err = l.await(ctx, func() bool {
		if len(l.ready) == 0 || ctx.Err() != nil {
			return false
		}
		id, l.ready = l.ready[0], l.ready[1:]
		l.again[id] = false
		return true
	})
	return id, err
}

// idle waits until no thread is ready or taken.
func (l *lanes) idle(ctx context.Context) error {
	return l.await(ctx, func() bool { return len(l.again) == 0 })
}

// await waits until done, which runs under the lock, returns true.
func (l *lanes) await(ctx context.Context, done func() bool) error {
	for {
		l.mu.Lock()
		if done() {
			l.mu.Unlock()
			return nil
		}
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *lanes) wake() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}
