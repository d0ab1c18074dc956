package bolt

import (
	"context"
	"slices"
	"strings"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

// exchangeKey orders the exchanges that share a number by their index.
func exchangeKey(thread chat.ThreadID, number, index uint64) string {
	return under(thread) + string(numbered(number, numbered(index, nil)))
}

// overheard reports whether a thread holds a remark of the person's.
func (t *tx) overheard(thread chat.ThreadID, person string) bool {
	turnSuffix := string(numbered(store.TurnIndex, nil))
	for k, v := range t.scan(bucketMemory, under(thread), "") {
		if !strings.HasSuffix(k, turnSuffix) && decode[memory.Exchange](t, v).Speaker == person {
			return true
		}
	}
	return false
}

// Span implements [memory.Store].
func (s *Store) Span(_ context.Context, thread chat.ThreadID) (memory.Span, error) {
	return fetch(s, func(t *tx) memory.Span { return t.thread(thread).Span })
}

// Exchanges implements [memory.Store].
func (s *Store) Exchanges(_ context.Context, thread chat.ThreadID, from, to uint64) ([]memory.Exchange, error) {
	return fetch(s, func(t *tx) (exchanges []memory.Exchange) {
		const usual = 64
		exchanges = slices.Grow(exchanges, int(min(to-min(from, to), usual)))
		for k, v := range t.scan(bucketMemory, under(thread), exchangeKey(thread, from, 0)) {
			number, _ := splitNumber([]byte(child(k)))
			if number >= to {
				break
			}
			// Most have two messages, and the decoder would make room for ten.
			exchanges = append(exchanges, memory.Exchange{Number: number, Messages: make([]model.Message, 0, 2)})
			t.decodeInto(&exchanges[len(exchanges)-1], v)
		}
		return exchanges
	})
}

// SaveSummary implements [memory.Store].
func (s *Store) SaveSummary(ctx context.Context, id chat.ThreadID, summary memory.Summary) error {
	return s.apply(ctx, func(r store.Rules) { r.SaveSummary(id, summary) })
}
