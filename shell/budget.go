package shell

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/spool-bot/spool/core/chat"
)

const (
	// keptFromOpening and keptFromGrowing are the edits that a new preview, and one that grows,
	// must leave for cards. They differ so that a long preview does not keep others from starting.
	keptFromOpening, keptFromGrowing = 2, 5
	// reservationGrace is how long an edit stays reserved after its turn has stopped.
	// The answer may never come through this process.
	reservationGrace = time.Minute
)

// errEditsHeld marks a retry-after that the budget has heeded, and that must not hold back the chat's sends.
var errEditsHeld = errors.New("edits must wait")

// editBudget shares out the edits of a platform that limits them for all chats together.
// Each preview reserves the edit that will turn it into the answer, and grows only on what is left.
// A turn that gets no reservation shows no preview, so its answer needs no edit.
//
// It is nil for a platform without such a limit.
type editBudget struct {
	edits *limiters // under ""
	holds *pacer    // under the zero address

	mu sync.Mutex
	// reserved says, by post, when a reservation lapses. That is the zero time while its turn runs.
	reserved map[string]time.Time
}

func newEditBudget(common sharedLimits, traits Traits, pacing bool) *editBudget {
	if traits.EditsPerMinute <= 0 {
		return nil
	}
	// The burst and a minute's refill add up to the limit, so it holds wherever the platform's minute starts.
	atOnce := max(traits.EditsPerMinute*2/5, 1)
	var every time.Duration
	if pacing {
		every = time.Minute / time.Duration(max(traits.EditsPerMinute-atOnce, 1))
	}
	return &editBudget{
		edits:    newLimiters(common.within("budget"), every, atOnce),
		holds:    newPacer(common, Traits{}),
		reserved: map[string]time.Time{},
	}
}

// left returns how many edits could be made at once.
func (b *editBudget) left(ctx context.Context) int {
	left := int(b.edits.get("").Tokens())
	if b.edits.cluster == nil {
		return left
	}
	reach, err := b.edits.cluster.Booked(ctx, b.edits.prefix)
	if err != nil {
		return 0
	}
	return min(left, b.edits.burst-int(max(reach[0], 0)/b.edits.every))
}

// reservations counts those that have not lapsed. The caller holds mu.
func (b *editBudget) reservations() int {
	maps.DeleteFunc(b.reserved, func(_ string, lapses time.Time) bool { return !lapses.IsZero() && time.Now().After(lapses) })
	return len(b.reserved)
}

// reserve reports whether a post may have a preview, and if so keeps an edit for its answer.
func (b *editBudget) reserve(ctx context.Context, post string) bool {
	if b.holds.held(ctx, chat.Address{}) > 0 {
		return false
	}
	if b.edits.every == 0 {
		return true
	}
	left := b.left(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.reserved, post)
	reservations := b.reservations()
	// If reservations took the whole burst, no preview could grow.
	if reservations >= b.edits.burst*3/5 || left <= reservations+keptFromOpening {
		return false
	}
	b.reserved[post] = time.Time{}
	return true
}

// releaseAfter ends a post's reservation, if it has one, after a delay.
func (b *editBudget) releaseAfter(post string, delay time.Duration) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, found := b.reserved[post]; found {
		b.reserved[post] = time.Now().Add(delay)
	}
}

// spare reports whether a preview's edit would leave enough for those that are owed.
func (b *editBudget) spare(ctx context.Context) bool {
	if b.holds.held(ctx, chat.Address{}) > 0 {
		return false
	}
	if b.edits.every == 0 {
		return true
	}
	left := b.left(ctx)
	b.mu.Lock()
	defer b.mu.Unlock()
	return left > b.reservations()+keptFromGrowing
}

// wait returns when an edit that is owed may be made.
func (b *editBudget) wait(ctx context.Context) error {
	if b == nil {
		return nil
	}
	if err := b.holds.outwait(ctx, chat.Address{}); err != nil {
		return err
	}
	return b.edits.wait(ctx, "")
}

// heed holds back every chat's edits for the retry-after in an edit's error, and reports whether it did.
func (b *editBudget) heed(ctx context.Context, err error) bool {
	return b != nil && err != nil && b.holds.heed(ctx, chat.Address{}, err)
}

// mayOpenPreview takes the allowance for a preview's first post, if it can be spared.
func (l *connection) mayOpenPreview(ctx context.Context, post chat.Post) bool {
	if !l.pacer.spare(ctx, post.To) {
		return false
	}
	if l.edits != nil {
		return l.edits.reserve(ctx, post.ID)
	}
	// The post will queue like an answer. Uncounted, those of many chats would all queue ahead of the answers.
	return l.pacer.previews.allow(ctx, "")
}

// mayGrowPreview takes the allowance for a preview's edit, if it can be spared.
func (l *connection) mayGrowPreview(ctx context.Context, to chat.Address) bool {
	if l.edits == nil {
		return l.pacer.allowEdit(ctx, to)
	}
	return l.edits.spare(ctx) && l.pacer.allowEdit(ctx, to) && l.edits.edits.allow(ctx, "")
}

// edit makes an edit that is owed, within the budget.
func (c *courier) edit(ctx context.Context, messageID string, part Part) error {
	if err := c.edits.wait(ctx); err != nil {
		return err
	}
	return c.write(ctx, part, func(part Part) error {
		err := c.o.Platform.Edit(ctx, c.To, messageID, part)
		if c.edits.heed(ctx, err) {
			return fmt.Errorf("%w: %w", errEditsHeld, err)
		}
		return err
	})
}
