package postgres

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// member holds while the lease of the node $1 does. Every statement that claims has it.
const member = `(SELECT expires > now() FROM nodes WHERE id = $1)`

// claim is a turn, a post or a role that this node has, or is asking for.
type claim struct {
	interrupt context.CancelCauseFunc // nil for a post
	turn      chat.TurnID
	// settled reports that the database must have the claim: it has been granted, and nothing has tried to end it.
	settled bool
	// role reports a claim that ends as soon as the lease runs out.
	role bool
}

// claims is what this node believes that it holds, by fence, and until when. A
// fence is entered before the database hears of it, so one that the database has
// and this has not was granted in an answer that got lost. Its zero value is ready.
type claims struct {
	mu      sync.Mutex
	byFence map[uint64]*claim
	turns   map[chat.TurnID]uint64
	// until is counted from before the renewal was sent, so it comes no later than on the database's clock.
	until time.Time
	lapse *time.Timer
}

func (c *claims) add(interrupt context.CancelCauseFunc) (fence uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byFence == nil {
		c.byFence, c.turns = map[uint64]*claim{}, map[chat.TurnID]uint64{}
	}
	fence = 1 + rand.Uint64N(1<<62) //nolint:gosec // It need only be unique.
	c.byFence[fence] = &claim{interrupt: interrupt}
	return fence
}

// with calls use, under the lock, if there is such a claim.
func (c *claims) with(fence uint64, use func(*claim)) (found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.byFence[fence]
	if held != nil {
		use(held)
	}
	return held != nil
}

func (c *claims) has(fence uint64) bool { return c.with(fence, func(*claim) {}) }

func (c *claims) name(fence uint64, turn chat.TurnID) {
	c.with(fence, func(held *claim) { held.turn, c.turns[turn] = turn, fence })
}

func (c *claims) remove(fence uint64) { c.with(fence, func(*claim) { c.drop(fence) }) }

func (c *claims) drop(fence uint64) {
	if turn := c.byFence[fence].turn; c.turns[turn] == fence {
		delete(c.turns, turn)
	}
	delete(c.byFence, fence)
}

// lose drops the claims that match, and interrupts the work under them.
func (c *claims) lose(match func(fence uint64, held *claim) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for fence, held := range c.byFence {
		if !match(fence, held) {
			continue
		}
		c.drop(fence)
		if held.interrupt != nil && (held.settled || held.role) {
			held.interrupt(store.ErrNotClaimed)
		}
	}
}

func (c *claims) stop(fence uint64) {
	c.with(fence, func(held *claim) {
		if held.interrupt != nil {
			held.interrupt(store.ErrStopped)
		}
	})
}

func (c *claims) settled() map[uint64]bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	fences := map[uint64]bool{}
	for fence, held := range c.byFence {
		if held.settled {
			fences[fence] = true
		}
	}
	return fences
}

func (c *claims) extend(until time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.until = until
	if c.lapse != nil {
		c.lapse.Stop()
	}
	c.lapse = time.AfterFunc(time.Until(until), func() { c.lose(func(_ uint64, held *claim) bool { return held.role }) })
}

// leased reads both clocks, as the monotonic one stands still while the machine sleeps.
func (c *claims) leased() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	return now.Before(c.until) && now.Round(0).Before(c.until)
}

func (c *claims) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.until = time.Time{}
	if c.lapse != nil {
		c.lapse.Stop()
	}
}

// await tries to claim something under a new fence, and again each time that the event occurs.
func (s *Store) await(ctx context.Context, event string, interrupt context.CancelCauseFunc, try func(t *tx, fence uint64) bool) (uint64, error) {
	for {
		woken, fence, found := s.wakeups.next(event), s.claims.add(interrupt), false
		err := s.write(ctx, func(t *tx) { found = try(t, fence) })
		if err == nil && found {
			if !s.claims.with(fence, func(held *claim) { held.settled = true }) {
				return 0, errLapsed
			}
			return fence, nil
		}
		s.claims.remove(fence)
		if err != nil {
			return 0, err
		}
		select {
		case <-woken:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// under commits a change that checks a claim's fence, and may end the claim.
func (s *Store) under(ctx context.Context, fence uint64, ends bool, change func(*tx)) error {
	if !s.claims.with(fence, func(held *claim) { held.settled = held.settled && !ends }) {
		return store.ErrNotClaimed
	}
	if !s.claims.leased() {
		return errLapsed
	}
	err := s.update(ctx, change)
	if errors.Is(err, store.ErrNotClaimed) {
		s.claims.lose(func(other uint64, _ *claim) bool { return other == fence })
	} else if err == nil && ends {
		s.claims.remove(fence)
	}
	return err
}

// asMember commits a change that shows no fence, unless this node's lease has run out or ctx has ended.
// A node ends the contexts of its lost turns and roles before it joins anew, so none of them gets through.
// The renewal may be on its way, and is briefly waited for.
func (s *Store) asMember(ctx context.Context, change func(*tx)) error {
	for deadline := time.Now().Add(briefTimeout); ; {
		woken := s.wakeups.next(leaseEvent)
		err := s.update(ctx, func(t *tx) {
			var checked, leased bool
			t.each(`SELECT coalesce(`+member+`, false)`, args{s.node}, func() {
				checked = true
				if !leased && s.resumed.Load() {
					t.fail(errLapsed)
				}
				t.fail(ctx.Err())
			}, &leased)
			change(t)
			if !checked { // Most changes read, which takes the check along.
				t.flush()
			}
		})
		if !errors.Is(err, errLapsed) {
			return err
		}
		select {
		case <-woken:
		case <-time.After(time.Until(deadline)):
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// holds locks a thread, and reports whether one of its turns has a fence of this node's.
func (t *tx) holds(thread chat.ThreadID, turn chat.TurnID) bool {
	return t.s.claims.has(t.lock(thread, turn).rows[turn].fence)
}

// Leased implements [store.Cluster].
func (s *Store) Leased(ctx context.Context, fence uint64) error {
	for {
		// A node that joins anew drops its claims before it has a lease, so the lease is read first.
		woken, leased := s.wakeups.next(leaseEvent), s.claims.leased()
		if !s.claims.has(fence) {
			return store.ErrNotClaimed
		} else if leased {
			return nil
		}
		select {
		case <-woken:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Runs implements [store.Cluster].
func (s *Store) Runs(turn chat.TurnID) bool {
	if !s.claims.leased() {
		return false
	}
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	return s.claims.turns[turn] != 0
}

// Lead implements [store.Cluster].
func (s *Store) Lead(ctx context.Context, role string, work func(context.Context) error) error {
	leading, resign := context.WithCancelCause(ctx)
	defer resign(nil)
	fence, err := s.await(ctx, rolesEvent, resign, func(t *tx, fence uint64) bool {
		return t.scan(`INSERT INTO roles SELECT $3, $1, $2 WHERE `+member+` ON CONFLICT DO NOTHING RETURNING true`, args{s.node, fence, role}, new(bool))
	})
	if err != nil {
		return err
	}
	if s.claims.with(fence, func(held *claim) { held.role = true }) && s.claims.leased() {
		err = work(leading)
	} else {
		resign(store.ErrNotClaimed)
	}
	s.claims.remove(fence)

	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), briefTimeout)
	defer cancel()
	// Failing this, the patrol finds the role to be nobody's.
	if s.read(brief, func(t *tx) { t.exec(`DELETE FROM roles WHERE name = $1 AND fence = $2`, role, fence) }) == nil {
		s.wake(rolesEvent)
	}
	if errors.Is(context.Cause(leading), store.ErrNotClaimed) {
		return store.ErrNotClaimed
	}
	return err
}
