package daemontest

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/store"
)

var errTripped = errors.New("no space left on device")

// tripwire stands before a store, and can fail any of the commits on the way of a message.
// Once it has tripped, no write gets through, so a crash then leaves what kill -9 would have.
type tripwire struct {
	store.Store
	*fake.Room // is signalled at each change

	mu      sync.Mutex
	commits int
	// at is the number of the commit that trips it, and after lets that commit land unbeknown to its caller.
	at    int
	after bool
	// landed, if set, is shown the progress that is committed.
	landed func(store.Progress)

	tripped, swept atomic.Bool
	// unreadable names a read that fails.
	unreadable atomic.Value
	// refused counts the failures.
	refused atomic.Int64
}

// tripwire puts a new one before the store of the next daemon.
func (w *world) tripwire() *tripwire {
	t := &tripwire{Room: w.room}
	w.wrap = func(st store.Store) store.Store {
		t.Store, w.wrap = st, nil
		return t
	}
	return t
}

func (t *tripwire) refuse() error {
	t.refused.Add(1)
	t.Changed()
	return errTripped
}

func (t *tripwire) commit(write func() error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.commits++
	if t.commits == t.at {
		if t.after {
			_ = write()
		}
		t.tripped.Store(true)
	}
	if t.tripped.Load() {
		return t.refuse()
	}
	return write()
}

func (t *tripwire) advance(p store.Progress, write func() error) error {
	return t.commit(func() error {
		err := write()
		if err == nil && t.landed != nil {
			t.landed(p)
		}
		return err
	})
}

func (t *tripwire) Accept(ctx context.Context, a chat.Arrival) error {
	return t.commit(func() error { return t.Store.Accept(ctx, a) })
}

func (t *tripwire) Record(ctx context.Context, c store.Claim, p store.Progress) error {
	return t.advance(p, func() error { return t.Store.Record(ctx, c, p) })
}

func (t *tripwire) Suspend(ctx context.Context, c store.Claim, p store.Progress, awaited []store.Wait) error {
	return t.advance(p, func() error { return t.Store.Suspend(ctx, c, p, awaited) })
}

func (t *tripwire) Finish(ctx context.Context, c store.Claim, p store.Progress, end store.Ending) error {
	return t.advance(p, func() error { return t.Store.Finish(ctx, c, p, end) })
}

func (t *tripwire) PutPreview(ctx context.Context, p chat.Post) error {
	return t.commit(func() error { return t.Store.PutPreview(ctx, p) })
}

func (t *tripwire) UpdatePost(ctx context.Context, d chat.Delivery) (chat.Delivery, error) {
	latest := d
	err := t.commit(func() (err error) {
		latest, err = t.Store.UpdatePost(ctx, d)
		return err
	})
	return latest, err
}

func (t *tripwire) SettlePost(ctx context.Context, d chat.Delivery, refusal string) error {
	return t.commit(func() error { return t.Store.SettlePost(ctx, d, refusal) })
}

func (t *tripwire) Span(ctx context.Context, thread chat.ThreadID) (memory.Span, error) {
	if t.unreadable.Load() == "memory" {
		return memory.Span{}, t.refuse()
	}
	return t.Store.Span(ctx, thread)
}

func (t *tripwire) Spent(ctx context.Context, account store.Account, from store.Day) (model.Usage, error) {
	if t.unreadable.Load() == "usage" {
		return model.Usage{}, t.refuse()
	}
	return t.Store.Spent(ctx, account, from)
}

func (t *tripwire) Queued(ctx context.Context, c store.Claim) ([]chat.Request, error) {
	if t.unreadable.Load() == "queue" {
		return nil, t.refuse()
	}
	return t.Store.Queued(ctx, c)
}

func (t *tripwire) Sweep(ctx context.Context, now time.Time, retention time.Duration) error {
	defer t.Changed()
	defer t.swept.Store(true)
	return t.Store.Sweep(ctx, now, retention)
}

// kill is kill -9: nothing that the daemon does on its way out is stored.
func (t *tripwire) kill(w *world) {
	w.Helper()
	t.mu.Lock()
	t.tripped.Store(true)
	t.mu.Unlock()
	w.crash()
}
