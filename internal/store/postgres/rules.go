package postgres

import (
	"math"
	"slices"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

const (
	ledgerShards = 16
	// turnIndex is [store.TurnIndex] as a bigint.
	turnIndex = math.MaxInt64
)

// lockedThread is a thread that a transaction has to itself, with its rows in runnable.
type lockedThread struct {
	store.ThreadInfo
	rows map[chat.TurnID]runnable
}

type runnable struct {
	fence           uint64
	serial, crashes int
	inherited       bool
}

func (t *tx) rules() store.Rules { return store.Rules{Tx: t} }

// lock reads a thread under its lock and, in the same round trip, those of its turns that will be needed.
// Its rows in runnable are locked too, so that none is claimed meanwhile.
func (t *tx) lock(id chat.ThreadID, needed ...chat.TurnID) *lockedThread {
	if thread := t.threads[id]; thread != nil {
		return thread
	}
	thread := &lockedThread{ThreadInfo: store.ThreadInfo{ID: id}, rows: map[chat.TurnID]runnable{}}
	if t.threads == nil {
		t.threads, t.turns = map[chat.ThreadID]*lockedThread{}, map[chat.TurnID]*store.Turn{}
	}
	t.threads[id] = thread

	var data []byte
	var row runnable
	t.exec(`SELECT pg_advisory_xact_lock($1)`, lockKey(id))
	t.each(`SELECT record FROM threads WHERE id = $1`, args{id}, func() { thread.ThreadInfo = t.thread(id, data) }, &data)
	t.each(`SELECT turn, fence, serial, crashes, inherited FROM runnable WHERE thread = $1 FOR UPDATE`, args{id},
		func() { thread.rows[chat.TurnID(data)] = row }, &data, &row.fence, &row.serial, &row.crashes, &row.inherited)
	for _, turn := range needed {
		t.loadTurn(turn)
	}
	t.flush()
	t.then(func() { // That covers a new row, and one that a claim has skipped as locked.
		for _, row := range thread.rows {
			if row.fence == 0 {
				t.s.wake(turnsEvent)
				return
			}
		}
	})
	return thread
}

func (t *tx) thread(id chat.ThreadID, record []byte) store.ThreadInfo {
	thread := decode[store.ThreadInfo](t, record)
	thread.ID = id
	return thread
}

func (t *tx) loadTurn(id chat.TurnID) {
	var data []byte
	t.turns[id] = &store.Turn{}
	t.each(`SELECT record FROM turns WHERE id = $1`, args{id}, func() { *t.turns[id] = decode[store.Turn](t, data) }, &data)
}

// The rest implements [store.Tx].

func (t *tx) Thread(id chat.ThreadID) *store.ThreadInfo { return &t.lock(id).ThreadInfo }

func (t *tx) PutThread(thread *store.ThreadInfo) {
	thread.Active = time.Now()
	rows := t.lock(thread.ID).rows
	for id, row := range rows {
		if p := thread.Turn(id); p != nil && !p.Job && (row.fence != 0 || row.inherited) {
			thread.Running(id)
		}
	}
	t.storeThread(thread)

	next := thread.Runnable()
	for id := range rows {
		if !slices.ContainsFunc(next, func(p chat.Pending) bool { return p.ID == id }) {
			t.withhold(thread.ID, id)
		}
	}
	for _, p := range next {
		if _, offered := rows[p.ID]; !offered {
			t.exec(`INSERT INTO runnable (turn, thread) VALUES ($1, $2)`, p.ID, thread.ID)
			rows[p.ID] = runnable{}
		}
	}
}

func (t *tx) storeThread(thread *store.ThreadInfo) {
	t.exec(`INSERT INTO threads VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET record = $2`, thread.ID, t.encode(thread))
}

// withhold takes a turn out of runnable, which ends any claim on it.
func (t *tx) withhold(thread chat.ThreadID, turn chat.TurnID) {
	t.exec(`DELETE FROM runnable WHERE turn = $1`, turn)
	delete(t.lock(thread).rows, turn)
}

func (t *tx) Turn(id chat.TurnID) *store.Turn {
	if t.turns[id] == nil {
		t.loadTurn(id)
		t.flush()
	}
	return t.turns[id]
}

func (t *tx) AddTurn(turn *store.Turn) {
	t.exec(`INSERT INTO turns VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET record = $4, failed = $5`,
		turn.ID, turn.Address.ThreadID(), turn.Sender.Key(), t.encode(turn), turn.Outcome == store.Failed)
}

func (t *tx) PutTurn(turn *store.Turn) {
	t.exec(`UPDATE turns SET record = $2, failed = $3 WHERE id = $1`, turn.ID, t.encode(turn), turn.Outcome == store.Failed)
}

func (t *tx) Interrupt(turn *store.Turn) {
	if fence := t.lock(turn.Address.ThreadID()).rows[turn.ID].fence; fence != 0 {
		t.exec(`UPDATE runnable SET stopped = true WHERE turn = $1`, turn.ID)
		t.then(func() { t.s.stop(fence) })
	}
}

func (t *tx) PutStep(turn chat.TurnID, step journal.Step) {
	var whole []byte
	if step.Call != nil && step.Call.Whole != "" {
		whole = []byte(step.Call.Whole)
	}
	t.exec(`INSERT INTO steps VALUES ($1, $2, $3, $4) ON CONFLICT (turn, path) DO UPDATE SET record = $3, whole = coalesce($4, steps.whole)`,
		turn, step.Path, t.encode(step), whole)
}

func (t *tx) DeleteStep(turn chat.TurnID, path journal.Path) {
	t.exec(`DELETE FROM steps WHERE turn = $1 AND path = $2`, turn, path)
}

func (t *tx) PutExchange(thread chat.ThreadID, number, index uint64, e memory.Exchange) {
	t.exec(`INSERT INTO memory VALUES ($1, $2, $3, $4, $5) ON CONFLICT (thread, number, index) DO UPDATE SET speaker = $4, record = $5`,
		thread, number, min(index, turnIndex), e.Speaker, t.encode(e))
}

func (t *tx) DeleteExchange(thread chat.ThreadID, number, index uint64) {
	t.exec(`DELETE FROM memory WHERE thread = $1 AND number = $2 AND index = $3`, thread, number, index)
}

func (t *tx) Charge(turn *store.Turn, day store.Day, spent model.Usage) {
	for _, account := range store.Accounts(turn.Request) {
		t.charge(store.Entry{Account: account, Day: day, Usage: spent}, lockKey(turn.Address.ThreadID())%ledgerShards)
	}
}

func (t *tx) charge(e store.Entry, shard int64) {
	t.exec(`INSERT INTO ledger AS l VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (kind, name, day, shard)
		DO UPDATE SET input = l.input + $5, cached = l.cached + $6, output = l.output + $7, cost = l.cost + $8`,
		e.Kind, e.Name, e.Day, shard, e.Input, e.Cached, e.Output, e.Cost)
}
