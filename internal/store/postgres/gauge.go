package postgres

import (
	"context"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// Backlog implements [store.Gauge]. A thread with unfinished turns has one that can
// run or an open wait. The subquery keeps the planner from scanning all threads for a join.
func (s *Store) Backlog(ctx context.Context) (store.Backlog, error) {
	return fetch(ctx, s, func(t *tx) store.Backlog {
		var c store.TurnCounter
		var record []byte
		var running [][]byte
		t.each(`SELECT (SELECT record FROM threads WHERE id = active.thread), array_agg(turn) FILTER (WHERE fence <> 0)
			FROM (SELECT thread, turn, fence FROM runnable UNION ALL SELECT thread, turn, 0 FROM waits) active GROUP BY thread`, nil,
			func() {
				claimed := map[chat.TurnID]bool{}
				for _, id := range running {
					claimed[chat.TurnID(id)] = true
				}
				c.Count(decode[store.ThreadInfo](t, record).Thread, claimed)
			}, &record, &running)

		var queued *time.Time
		t.scan(`SELECT (SELECT count(*) FROM waits WHERE `+isApproval+`), (SELECT count(place) FROM outbox),
			(SELECT queued FROM outbox WHERE place IS NOT NULL ORDER BY place LIMIT 1)`, nil, &c.Approvals, &c.Posts, &queued)
		if queued != nil {
			c.OldestPost = *queued
		}
		if c.Oldest != "" && t.scan(`SELECT record FROM turns WHERE id = $1`, args{c.Oldest}, &record) {
			c.OldestTurn = decode[store.Turn](t, record).At
		}
		return c.Backlog
	})
}
