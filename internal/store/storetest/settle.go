package storetest

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

func settleTests() []test {
	return []test{
		{"of several settlements at one instant one counts, and the running turn does not undo it", func(r *fixture) {
			h := r.begin("a", "refund")
			r.record(h, store.Progress{Steps: []journal.Step{call("1.1", journal.Done), call("1.2", journal.Unknown)}})
			settle := func(turn chat.TurnID, path journal.Path, done bool) bool {
				settlement := store.Settlement{Path: path, Done: done, By: "someone", At: time.Now()}
				settled, err := r.Settle(r.ctx, store.Settling{
					Settlement: settlement, Turn: turn, Notice: post("a", "settled"),
					Note:   model.Message{Role: model.RoleUser, Text: settlement.Verdict()},
					Record: chat.RecordChange{Record: chat.Record{Kind: "calls", Key: "one"}, Delete: true},
				})
				if err != nil {
					r.t.Error(err)
				}
				return settled
			}
			r.equal("settling a call that was done", settle(h.ID, "1.1", true), false)
			r.equal("settling a call of no turn", settle("none", "1.2", true), false)

			var settlers sync.WaitGroup
			var counted atomic.Int32
			for i := range 8 {
				settlers.Go(func() {
					if settle(h.ID, "1.2", i%2 == 0) {
						counted.Add(1)
					}
				})
			}
			settlers.Wait()
			r.equal("the settlements that counted", int(counted.Load()), 1)
			notes, err := r.Exchanges(r.ctx, h.Address.ThreadID(), 0, 10)
			r.ok(err)
			r.equal("the notes in memory", len(notes), 1)

			r.finish(h)
			r.crash()
			trace, err := r.Turn(r.ctx, h.ID)
			r.ok(err)
			r.equal("the settlements that are kept", len(trace.Settlements), 1)
			r.equal("the note", notes[0].Messages[0].Text, trace.SettlementOf("1.2").Verdict())
		}},
	}
}
