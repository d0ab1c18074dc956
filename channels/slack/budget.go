package slack

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/internal/backoff"
)

// sweepCalls is how many of a history method's 50 calls a minute catching up may use.
// The rest are left for live messages, and for finding posts whose fate is unknown.
const sweepCalls = 35

// budget keeps track of the use of each method, which Slack limits for the whole workspace. Its zero value is ready.
type budget struct {
	mu      sync.Mutex
	methods map[string]methodUse
}

type methodUse struct {
	// calls holds when those of the last minute were made, oldest first.
	calls []time.Time
	// heldUntil is the end of the wait that Slack has asked for.
	heldUntil time.Time
}

// limitedByChat reports whether Slack counts a method for each chat or message, and not for the workspace.
func limitedByChat(method string) bool {
	return method == "chat.postMessage" || method == "response_url"
}

// update lets change see and alter a method's use.
func (b *budget) update(method string, change func(*methodUse)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	use := b.methods[method]
	recent, _ := slices.BinarySearchFunc(use.calls, time.Now().Add(-time.Minute), time.Time.Compare)
	use.calls = use.calls[recent:]
	change(&use)
	if b.methods == nil {
		b.methods = map[string]methodUse{}
	}
	b.methods[method] = use
}

// spend counts a call. While Slack has asked to wait, it refuses the call as Slack would.
func (b *budget) spend(method string) (err error) {
	b.update(method, func(use *methodUse) {
		if wait := time.Until(use.heldUntil); wait > 0 {
			err = &channels.Error{Class: channels.Unsent, Wait: wait, Err: fmt.Errorf("%s: rate limited", method)}
			return
		}
		use.calls = append(use.calls, time.Now())
	})
	return err
}

// hold refuses a method's calls for a while.
func (b *budget) hold(method string, wait time.Duration) {
	if wait <= 0 || limitedByChat(method) {
		return
	}
	b.update(method, func(use *methodUse) {
		if until := time.Now().Add(wait); until.After(use.heldUntil) {
			use.heldUntil = until
		}
	})
}

// untilBelow returns how long it is until the last minute holds fewer than limit calls of a method.
func (b *budget) untilBelow(method string, limit int) (wait time.Duration) {
	b.update(method, func(use *methodUse) {
		if len(use.calls) >= limit {
			wait = time.Until(use.calls[len(use.calls)-limit].Add(time.Minute))
		}
	})
	return wait
}

// AwaitSpare returns once reading a chat would leave calls for live messages, or ctx has ended.
func (h history) AwaitSpare(ctx context.Context) {
	for h.cfg.Pacing {
		wait := max(h.budget.untilBelow("conversations.history", sweepCalls), h.budget.untilBelow("conversations.replies", sweepCalls))
		if wait <= 0 || !backoff.Sleep(ctx, wait) {
			return
		}
	}
}
