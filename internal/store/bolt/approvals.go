package bolt

import (
	"context"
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
	return next, s.apply(ctx, func(r store.Rules) {
		for _, id := range due {
			r.Expire(id)
		}
	})
}
