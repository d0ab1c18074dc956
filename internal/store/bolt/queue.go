package bolt

import (
	"context"
	"strings"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/internal/store"
)

// claim is the turn that runs in a lane.
type claim struct {
	turn      chat.TurnID
	fence     uint64
	interrupt context.CancelCauseFunc
}

// laneOf returns the lane that a turn runs in: its thread's or, for a job, one of its own.
func laneOf(thread chat.ThreadID, turn chat.TurnID, job bool) chat.ThreadID {
	if job {
		return chat.ThreadID(under(thread) + string(turn))
	}
	return thread
}

func claimedLane(c store.Claim) chat.ThreadID { return laneOf(c.Address.ThreadID(), c.ID, c.Job != "") }

func (s *Store) claimOn(lane chat.ThreadID) claim {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.claims[lane]
}

// Claim implements [store.Queue]. A thread whose records cannot be read is
// left aside after the error, until something else happens in it.
func (s *Store) Claim(ctx context.Context, interrupt context.CancelCauseFunc) (store.Claim, error) {
	for {
		id, err := s.turns.take(ctx)
		if err != nil {
			return store.Claim{}, err
		}
		c, err := s.claimNext(id, interrupt)
		if err == nil && c.Fence != 0 {
			return c, nil
		}
		if s.turns.release(id); err != nil {
			return store.Claim{}, err
		}
	}
}

// claimNext reads and registers under one lock, so that a stop either shows in the read or finds the claim.
func (s *Store) claimNext(id chat.ThreadID, interrupt context.CancelCauseFunc) (c store.Claim, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var next *chat.Pending
	err = s.view(func(t *tx) {
		name, _, _ := strings.Cut(string(id), separator)
		thread := t.thread(chat.ThreadID(name))
		for _, p := range thread.Runnable() {
			if laneOf(thread.ID, p.ID, p.Job) == id {
				next = &p
			}
		}
		if next == nil {
			return
		}
		c.Trace = t.trace(t.turn(next.ID))
		for _, other := range thread.Turns {
			if other.Waiting {
				c.Elsewhere = append(c.Elsewhere, openApprovals(t.turn(other.ID))...)
			}
		}
	})
	if err != nil || next == nil {
		return store.Claim{}, err
	}
	c.Fence = s.fence.Add(1)
	_, c.Inherited = s.inheritedTurns.LoadAndDelete(c.ID)
	s.claims[id] = claim{c.ID, c.Fence, interrupt}
	if next.Stopped {
		interrupt(store.ErrStopped)
	}
	return c, nil
}

// Queued implements [store.Queue].
func (s *Store) Queued(_ context.Context, c store.Claim) ([]chat.Request, error) {
	return fetch(s, func(t *tx) (queued []chat.Request) {
		thread := t.thread(c.Address.ThreadID())
		if own := thread.Turn(c.ID); own == nil || own.Stopped {
			return nil
		}
		for _, p := range thread.Turns {
			if p.ID != c.ID && !p.Begun && !p.Stopped {
				queued = append(queued, t.turn(p.ID).Request)
			}
		}
		return queued
	})
}

// Record implements [store.Queue].
func (s *Store) Record(ctx context.Context, c store.Claim, p store.Progress) error {
	return s.advance(ctx, c, p, func(*tx, *store.ThreadInfo, *store.Turn) {})
}

// Suspend implements [store.Queue].
func (s *Store) Suspend(ctx context.Context, c store.Claim, p store.Progress, awaited []chat.Approval) error {
	return s.advance(ctx, c, p, func(t *tx, thread *store.ThreadInfo, turn *store.Turn) {
		pending := thread.Turn(turn.ID)
		pending.Waiting = !pending.Stopped
		for _, a := range awaited {
			if known := turn.Approval(a.ID); known == nil {
				turn.Approvals = append(turn.Approvals, a)
				t.put(bucketApprovals, a.ID, expiring(a.Expires, string(turn.ID)))
			} else if known.State != chat.ApprovalOpen {
				pending.Waiting = false
			}
		}
		if pending.Stopped {
			s.withdraw(t, turn)
		}
		turn.Round++
		s.unclaim(t, c)
	})
}

// Finish implements [store.Queue].
func (s *Store) Finish(ctx context.Context, c store.Claim, p store.Progress, end store.Ending) error {
	return s.advance(ctx, c, p, func(t *tx, thread *store.ThreadInfo, turn *store.Turn) {
		s.withdraw(t, turn)
		end := thread.Conclude(turn, end, time.Now())
		if len(end.Messages) > 0 {
			t.remember(thread, memory.Exchange{Turn: turn.ID, At: turn.At, Speaker: turn.Sender.Key(), Messages: end.Messages})
		}
		t.addTurn(end.Report)
		s.unclaim(t, c)
	})
}

// advance commits progress under a claim, together with whatever else change does to the thread and the turn.
func (s *Store) advance(ctx context.Context, c store.Claim, p store.Progress, change func(*tx, *store.ThreadInfo, *store.Turn)) error {
	return s.update(ctx, func(t *tx) {
		thread, turn := t.thread(c.Address.ThreadID()), t.turn(c.ID)
		pending := thread.Turn(c.ID)
		if pending == nil || !t.holds(c.Fence, s.claimOn(claimedLane(c)).fence) {
			t.fail(store.ErrNotClaimed)
			return
		}
		pending.Begun = true
		turn.Advance(p)
		for _, step := range p.Steps {
			t.putStep(turn.ID, step)
		}
		for _, id := range p.Joined {
			if queued := thread.Turn(id); queued == nil || queued.Begun {
				continue
			}
			joined := t.turn(id)
			joined.Outcome, joined.Detail, joined.Ended = store.Joined, string(turn.ID), time.Now()
			t.putTurn(joined)
			thread.Remove(id)
		}
		for _, post := range p.Posts {
			s.putPost(t, post)
		}
		t.charge(store.Accounts(turn.Request), p.Day, p.Spent)
		change(t, thread, turn)
		t.putTurn(turn)
		s.putThread(t, thread)
	})
}

// unclaim frees a lane once the transaction is committed.
func (s *Store) unclaim(t *tx, c store.Claim) {
	id := claimedLane(c)
	t.ended = append(t.ended, c.Fence)
	t.then(func() {
		s.mu.Lock()
		delete(s.claims, id)
		s.mu.Unlock()
		s.turns.release(id)
	})
}

func (t *tx) turn(id chat.TurnID) *store.Turn {
	turn := decode[store.Turn](t, t.get(bucketTurns, string(id)))
	return &turn
}

func (t *tx) putTurn(turn *store.Turn) { t.put(bucketTurns, string(turn.ID), t.encode(turn)) }

// addTurn stores the turn of a request, if there is one.
func (t *tx) addTurn(r *chat.Request) {
	if r != nil {
		t.putTurn(&store.Turn{Request: *r})
		t.put(bucketThreadTurns, under(r.Address.ThreadID())+string(r.ID), []byte(r.Sender.Key()))
	}
}

func (t *tx) putStep(turn chat.TurnID, step journal.Step) {
	key := under(turn) + string(step.Path)
	t.put(bucketSteps, key, t.encode(step))
	if step.Call != nil && step.Call.Whole != "" {
		t.put(bucketResults, key, []byte(step.Call.Whole))
	}
}

func (t *tx) trace(turn *store.Turn) store.Trace {
	trace := store.Trace{Turn: *turn}
	for _, v := range t.scan(bucketSteps, under(turn.ID), "") {
		trace.Steps = append(trace.Steps, decode[journal.Step](t, v))
	}
	journal.Sort(trace.Steps)
	return trace
}

// Result implements [store.Queue].
func (s *Store) Result(_ context.Context, thread chat.ThreadID, turn chat.TurnID, path journal.Path) (*journal.Call, error) {
	return fetch(s, func(t *tx) *journal.Call {
		key := under(turn) + string(path)
		whole := t.get(bucketResults, key)
		if whole == nil || t.get(bucketThreadTurns, under(thread)+string(turn)) == nil {
			return nil
		}
		call := decode[journal.Step](t, t.get(bucketSteps, key)).Call
		if call != nil {
			call.Whole = string(whole)
		}
		return call
	})
}
