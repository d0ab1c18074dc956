package channels

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// readers is how many chats are caught up at once, besides those with a live message waiting.
	readers = 2
	// patience is how long live messages wait for their chat's history, which keeps the chat in order.
	// If reading it takes longer they go first, and what was missed follows.
	patience = 3 * time.Second
)

// pacedHistory is a [History] whose reads are scarce.
type pacedHistory interface {
	// AwaitSpare returns once reading a chat would leave reads for live messages, or ctx has ended.
	AwaitSpare(ctx context.Context)
}

// gap is a span of time in which messages may have been missed.
type gap struct {
	since  time.Time
	reads  map[string]*chatRead // guarded by the feed's mutex
	cancel context.CancelFunc
}

// chatRead is the reading of what one chat received during a gap.
type chatRead struct {
	done chan struct{}
	// overdue is when live messages stop waiting for it.
	overdue time.Time
}

// await returns once the read is done or overdue, or ctx has ended.
func (r *chatRead) await(ctx context.Context) {
	select {
	case <-r.done:
	case <-time.After(time.Until(r.overdue)):
	case <-ctx.Done():
	}
}

// close catches up on what every chat received during a gap. It gives up if the context sweep ends first.
func (f *Feed) close(ctx, sweep context.Context, g *gap) {
	var backoff Backoff
	chats, err := f.history.Chats(sweep, g.since)
	for err != nil && !Permanent(err) {
		if !backoff.Wait(sweep, err) {
			return
		}
		f.log.Warn("cannot list chats to catch up on; trying again", "err", err)
		chats, err = f.history.Chats(sweep, g.since)
	}
	if err != nil {
		f.log.Warn("cannot list chats, so missed messages are answered only where someone writes again", "err", err)
		return // The gap stays open, so that a chat's next message has it read.
	}
	reading := make(chan struct{}, readers)
	take := func() bool {
		select {
		case reading <- struct{}{}:
			return sweep.Err() == nil
		case <-sweep.Done():
			return false
		}
	}
	for _, chat := range f.likeliestFirst(chats) {
		if !take() {
			return
		}
		if paced, ok := f.history.(pacedHistory); ok {
			paced.AwaitSpare(sweep)
		}
		if sweep.Err() != nil {
			return
		}
		read := f.read(ctx, g, chat)
		f.sweeps.Go(func() {
			select {
			case <-read.done:
				<-reading
			case <-sweep.Done():
			}
		})
	}
	for range readers {
		if !take() {
			return
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.gap == g {
		f.gap = nil
	}
}

// likeliestFirst orders chats by their last live message, latest first. The others follow, the one
// read longest ago first, so that a connection which keeps dropping still gets round to them all.
func (f *Feed) likeliestFirst(chats []string) []string {
	return slices.SortedStableFunc(slices.Values(chats), func(a, b string) int {
		first, _ := f.visits.Get(a)
		second, _ := f.visits.Get(b)
		if order := second.heard.Compare(first.heard); order != 0 {
			return order
		}
		return first.read.Compare(second.read)
	})
}

// visit says when a chat last had a live message since it was read, and when it was read.
type visit struct{ heard, read time.Time }

// read starts reading what a chat received during a gap, unless that has begun.
// The cursor stays behind the gap until the read is done.
func (f *Feed) read(ctx context.Context, g *gap, chat string) *chatRead {
	f.mu.Lock()
	read, begun := g.reads[chat]
	if begun {
		f.mu.Unlock()
		return read
	}
	read = &chatRead{done: make(chan struct{}), overdue: time.Now().Add(patience)}
	g.reads[chat] = read
	finished := f.holdCursor(g.since)
	f.mu.Unlock()

	// The read has a lane of its own, so that live messages can pass it.
	f.lanes.Go(ctx, "<"+chat, func(ctx context.Context) error {
		since := g.since
		if oldest := time.Now().Add(-f.maxAge); oldest.After(since) {
			since = oldest // The gap has been open for long.
		}
		replay := Job(func(ctx context.Context) error { return f.history.Replay(ctx, chat, since) })
		err := replay.run(ctx)
		if Permanent(err) {
			f.log.Warn("cannot read what a chat missed", "chat", chat, "err", err)
		} else if err != nil {
			return fmt.Errorf("catch up: %w", err)
		}
		f.visits.Put(chat, visit{read: time.Now()})
		finished()
		close(read.done)
		return nil
	})
	return read
}
