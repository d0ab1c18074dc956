package bolt

import (
	"context"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/internal/store"
)

func exchangeKey(thread chat.ThreadID, number uint64) string {
	return under(thread) + string(numbered(number, nil))
}

// remember appends an exchange to a thread, which the caller then stores.
func (t *tx) remember(thread *store.ThreadInfo, e memory.Exchange) {
	t.put(bucketMemory, exchangeKey(thread.ID, thread.End), t.encode(e))
	thread.End++
}

// Span implements [memory.Store].
func (s *Store) Span(_ context.Context, thread chat.ThreadID) (memory.Span, error) {
	return fetch(s, func(t *tx) memory.Span { return t.thread(thread).Span })
}

// Exchanges implements [memory.Store].
func (s *Store) Exchanges(_ context.Context, thread chat.ThreadID, from, to uint64) ([]memory.Exchange, error) {
	return fetch(s, func(t *tx) (exchanges []memory.Exchange) {
		for k, v := range t.scan(bucketMemory, under(thread), exchangeKey(thread, from)) {
			number, _ := splitNumber([]byte(child(k)))
			if number >= to {
				break
			}
			e := decode[memory.Exchange](t, v)
			e.Number = number
			exchanges = append(exchanges, e)
		}
		return exchanges
	})
}

// SaveSummary implements [memory.Store].
func (s *Store) SaveSummary(ctx context.Context, id chat.ThreadID, summary memory.Summary) error {
	return s.update(ctx, func(t *tx) {
		if thread := t.thread(id); thread.First < summary.Upto && summary.Upto <= thread.End {
			thread.Summary = summary
			s.putThread(t, thread)
		}
	})
}
