package bolt

import (
	"context"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/internal/store"
)

// Seen implements [store.Inbox].
func (s *Store) Seen(_ context.Context, key string) (bool, error) {
	return fetch(s, func(t *tx) bool { return t.seen(key) })
}

func (t *tx) seen(key string) bool {
	_, seen := unexpired(t.get(bucketKeys, key), time.Now())
	return seen
}

// Thread implements [store.Inbox].
func (s *Store) Thread(_ context.Context, id chat.ThreadID) (chat.Thread, error) {
	thread, err := fetch(s, func(t *tx) chat.Thread { return t.thread(id).Thread })
	if p := thread.Turn(s.claimOn(id).turn); p != nil {
		p.Begun = true
	}
	return thread, err
}

// Accept implements [store.Inbox].
func (s *Store) Accept(ctx context.Context, a chat.Arrival) error {
	return s.update(ctx, func(t *tx) {
		if t.seen(a.Key) {
			return
		}
		now := time.Now()
		t.put(bucketKeys, a.Key, expiring(now.Add(store.KeyLife), ""))
		if a.Hush != "" {
			t.put(bucketKeys, a.Hush, expiring(a.HushUntil, ""))
		}
		if a.Thread != "" {
			s.changeThread(t, a, now)
		}
		if v := a.Vote; v != nil {
			s.changeApproval(t, v.Approval, func(approval *chat.Approval) { approval.Cast(*v) })
		}
		for _, p := range a.Posts {
			s.putPost(t, p)
		}
	})
}

func (s *Store) changeThread(t *tx, a chat.Arrival, now time.Time) {
	thread := t.thread(a.Thread)
	if a.Reset {
		thread.Reset()
	}
	thread.Apply(a)
	for _, id := range a.Stop {
		if thread.Turn(id) == nil {
			continue
		}
		turn := t.turn(id)
		s.withdraw(t, turn)
		t.putTurn(turn)
		t.then(func() {
			if c := s.claimOn(laneOf(a.Thread, id, turn.Job != "")); c.turn == id {
				c.interrupt(store.ErrStopped)
			}
		})
	}
	for _, remark := range a.Heard {
		t.overhear(thread, memory.Overheard(remark, now))
	}
	for _, id := range a.Resume {
		if turn := t.turn(id); thread.Turn(id) != nil && turn.Outcome != "" {
			turn.Reopen()
			t.putTurn(turn)
		}
	}
	t.addTurn(a.Request)
	s.putThread(t, thread)
}

func (t *tx) thread(id chat.ThreadID) *store.ThreadInfo {
	thread := decode[store.ThreadInfo](t, t.get(bucketThreads, string(id)))
	thread.ID = id
	return &thread
}

// putThread stores a thread that has just been active, and offers it if it has a turn to run.
func (s *Store) putThread(t *tx, thread *store.ThreadInfo) {
	thread.Active = time.Now()
	thread.Running(s.claimOn(thread.ID).turn)
	t.put(bucketThreads, string(thread.ID), t.encode(thread))
	switch listed := t.get(bucketActive, string(thread.ID)) != nil; {
	case len(thread.Turns) == 0 && listed:
		t.delete(bucketActive, string(thread.ID))
	case len(thread.Turns) > 0 && !listed:
		t.put(bucketActive, string(thread.ID), []byte{1})
	}
	for _, p := range thread.Runnable() {
		t.then(func() { s.turns.offer(laneOf(thread.ID, p.ID, p.Job)) })
	}
}
