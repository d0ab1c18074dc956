package bolt

import (
	"context"
	"math"
	"strings"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/internal/store"
)

// turnIndex puts a turn after the remarks that share its number.
const turnIndex = math.MaxUint64

// exchangeKey orders the exchanges that share a number by their index.
func exchangeKey(thread chat.ThreadID, number, index uint64) string {
	return under(thread) + string(numbered(number, numbered(index, nil)))
}

// remember appends a turn's exchange to a thread, which the caller then stores.
func (t *tx) remember(thread *store.ThreadInfo, e memory.Exchange) {
	t.put(bucketMemory, exchangeKey(thread.ID, thread.End, turnIndex), t.encode(e))
	thread.End, thread.Remarks = thread.End+1, 0
}

// overhear appends a remark to a thread, which the caller then stores.
func (t *tx) overhear(thread *store.ThreadInfo, e memory.Exchange) {
	t.put(bucketMemory, exchangeKey(thread.ID, thread.End, thread.Remarks), t.encode(e))
	if thread.Remarks >= memory.MaxRemarks {
		t.delete(bucketMemory, exchangeKey(thread.ID, thread.End, thread.Remarks-memory.MaxRemarks))
	}
	thread.Remarks++
}

// overheard reports whether a thread holds a remark of the person's.
func (t *tx) overheard(thread chat.ThreadID, person string) bool {
	turnSuffix := string(numbered(turnIndex, nil))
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
		for k, v := range t.scan(bucketMemory, under(thread), exchangeKey(thread, from, 0)) {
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
