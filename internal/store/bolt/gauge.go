package bolt

import (
	"context"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// Backlog implements [store.Gauge].
func (s *Store) Backlog(context.Context) (store.Backlog, error) {
	claimed := s.claimedTurns()
	return fetch(s, func(t *tx) store.Backlog {
		var c store.TurnCounter
		for id := range t.scan(bucketActive, "", "") {
			c.Count(t.thread(chat.ThreadID(id)).Thread, claimed)
		}
		if c.Oldest != "" {
			c.OldestTurn = t.turn(c.Oldest).At
		}
		var oldest string
		var first uint64
		for key, entry := range t.scan(bucketOutbox, "", "") {
			if place := owedSince(entry); place != 0 {
				c.Posts++
				if first == 0 || place < first {
					oldest, first = key, place
				}
			}
		}
		if first != 0 {
			c.OldestPost = t.post(oldest).Queued
		}
		c.Approvals = t.countApprovals()
		return c.Backlog
	})
}

func (s *Store) claimedTurns() map[chat.TurnID]bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	claimed := make(map[chat.TurnID]bool, len(s.claims))
	for _, c := range s.claims {
		claimed[c.turn] = true
	}
	return claimed
}
