package bolt

import (
	"context"
	"slices"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// OpenApproval implements [store.Inbox].
func (s *Store) OpenApproval(_ context.Context, id string) (*chat.Approval, error) {
	return fetch(s, func(t *tx) *chat.Approval { return t.awaiting(id).Approval(id) })
}

// awaiting returns the turn of an open approval, or an empty one.
func (t *tx) awaiting(approval string) *store.Turn {
	_, turn := splitNumber(t.get(bucketApprovals, approval))
	return t.turn(chat.TurnID(turn))
}

// Expire implements [store.Queue].
func (s *Store) Expire(ctx context.Context, now time.Time) (next time.Time, err error) {
	var due []string
	err = s.view(func(t *tx) {
		for id, v := range t.scan(bucketApprovals, "", "") {
			if at := expiry(v); !at.After(now) {
				due = append(due, id)
			} else if next.IsZero() || at.Before(next) {
				next = at
			}
		}
	})
	if err != nil || len(due) == 0 {
		return next, err
	}
	return next, s.update(ctx, func(t *tx) {
		for _, id := range due {
			s.changeApproval(t, id, func(a *chat.Approval) { a.Close(chat.ApprovalExpired, a.Expires) })
		}
	})
}

// changeApproval changes an approval if it is open, and wakes its turn if that closes it.
func (s *Store) changeApproval(t *tx, id string, change func(*chat.Approval)) {
	turn := t.awaiting(id)
	a := turn.Approval(id)
	if a == nil {
		return
	}
	change(a)
	s.publish(t, a)
	t.putTurn(turn)
	if a.State != chat.ApprovalOpen {
		thread := t.thread(turn.Address.ThreadID())
		thread.Wake(turn.ID)
		s.putThread(t, thread)
	}
}

// withdraw closes the open approvals of a turn, which the caller then stores.
func (s *Store) withdraw(t *tx, turn *store.Turn) {
	for i := range turn.Approvals {
		if a := &turn.Approvals[i]; a.State == chat.ApprovalOpen {
			a.Close(chat.ApprovalWithdrawn, time.Now())
			s.publish(t, a)
		}
	}
}

// publish revises the card of an approval that has changed.
func (s *Store) publish(t *tx, a *chat.Approval) {
	s.putPost(t, a.Card())
	if a.State != chat.ApprovalOpen {
		t.delete(bucketApprovals, a.ID)
	}
}

func openApprovals(turn *store.Turn) []chat.Approval {
	return slices.DeleteFunc(turn.Approvals, func(a chat.Approval) bool { return a.State != chat.ApprovalOpen })
}
