package bolt

import (
	"context"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

// rulesTx implements [store.Tx].
type rulesTx struct {
	*tx
	s *Store
}

func (s *Store) rules(t *tx) store.Rules { return store.Rules{Tx: rulesTx{t, s}} }

// apply commits what the rules do.
func (s *Store) apply(ctx context.Context, change func(store.Rules)) error {
	return s.update(ctx, func(t *tx) { change(s.rules(t)) })
}

func (r rulesTx) Thread(id chat.ThreadID) *store.ThreadInfo { return r.thread(id) }

func (r rulesTx) PutThread(thread *store.ThreadInfo) {
	thread.Active = time.Now()
	thread.Running(r.s.claimOn(thread.ID).turn)
	r.put(bucketThreads, string(thread.ID), r.encode(thread))
	listed := r.get(bucketActive, string(thread.ID)) != nil
	switch {
	case len(thread.Turns) == 0 && listed:
		r.delete(bucketActive, string(thread.ID))
	case len(thread.Turns) > 0 && !listed:
		r.put(bucketActive, string(thread.ID), []byte{1})
	}
	for _, p := range thread.Runnable() {
		r.then(func() { r.s.turns.offer(laneOf(thread.ID, p.ID, p.Job)) })
	}
}

func (r rulesTx) Turn(id chat.TurnID) *store.Turn { return r.turn(id) }

func (r rulesTx) AddTurn(turn *store.Turn) {
	r.putTurn(turn)
	r.put(bucketThreadTurns, under(turn.Address.ThreadID())+string(turn.ID), []byte(turn.Sender.Key()))
}

func (r rulesTx) PutTurn(turn *store.Turn) { r.putTurn(turn) }

func (r rulesTx) Interrupt(turn *store.Turn) {
	r.then(func() {
		if c := r.s.claimOn(laneOf(turn.Address.ThreadID(), turn.ID, turn.Job != "")); c.turn == turn.ID {
			c.interrupt(store.ErrStopped)
		}
	})
}

func (r rulesTx) PutStep(turn chat.TurnID, step journal.Step) {
	key := under(turn) + string(step.Path)
	r.put(bucketSteps, key, r.encode(step))
	if step.Call != nil && step.Call.Whole != "" {
		r.put(bucketResults, key, []byte(step.Call.Whole))
	}
}

func (r rulesTx) DeleteStep(turn chat.TurnID, path journal.Path) {
	r.delete(bucketSteps, under(turn)+string(path))
	r.delete(bucketResults, under(turn)+string(path))
}

func (r rulesTx) Awaiting(id string) *store.Turn { return r.awaiting(id) }

func (r rulesTx) ListWait(turn *store.Turn, w store.Wait) { r.listWait(turn.ID, w) }

func (r rulesTx) UnlistWait(w store.Wait) { r.unlistWait(w) }

func (r rulesTx) PutPost(p chat.Post) { r.s.putPost(r.tx, p) }

func (r rulesTx) PutExchange(thread chat.ThreadID, number, index uint64, e memory.Exchange) {
	r.put(bucketMemory, exchangeKey(thread, number, index), r.encode(e))
}

func (r rulesTx) DeleteExchange(thread chat.ThreadID, number, index uint64) {
	r.delete(bucketMemory, exchangeKey(thread, number, index))
}

func (r rulesTx) Charge(turn *store.Turn, day store.Day, spent model.Usage) {
	for _, account := range store.Accounts(turn.Request) {
		key := accountPrefix(account) + string(day)
		r.put(bucketLedger, key, r.encode(decode[model.Usage](r.tx, r.get(bucketLedger, key)).Plus(spent)))
	}
}
