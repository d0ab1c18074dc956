package storetest

import (
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/store"
)

func restartTests() []test {
	return []test{
		{"crashes are counted until the next step, and a close is none", func(r *fixture) {
			r.equal("inherited at first", r.begin("a", "first").Inherited, false)
			r.crash()
			r.inherit("first", 1)
			r.restart()
			r.record(r.inherit("first", 1), store.Progress{Tally: store.Tally{TriedAt: 1, Strikes: 2}})
			r.crash()
			h := r.inherit("first", 2)
			r.equal("tried at, strikes", []int{h.TriedAt, h.Strikes}, []int{1, 2})
			r.record(h, store.Progress{Tally: h.Tally, Steps: []journal.Step{call("1.1", journal.Intended)}})
			r.crash()
			h = r.inherit("first", 1)
			r.equal("tried at and strikes, after a step", []int{h.TriedAt, h.Strikes}, []int{0, 0})
		}},
		{"a crash counts against the running turn, not one that waits, is queued or was woken", func(r *fixture) {
			waiting := r.begin("a", "waiting")
			r.suspend(waiting, r.approval(waiting, "x"))
			woken := r.begin("a", "woken")
			a := r.approval(woken, "y")
			r.suspend(woken, a)
			r.begin("a", "running")
			r.ask("a", "queued")
			r.vote(a, "bob", true)
			r.crash()
			r.finish(r.inherit("running", 1))
			r.equal("crashes", each(r.turns("a"), func(t store.Trace) int { return t.Crashes }), []int{0, 0, 1, 0})
			r.finish(r.claim("woken"))
			r.claim("queued")
		}},
		{"a process that only reads neither counts a crash nor hides one", func(r *fixture) {
			r.begin("a", "first")
			r.ok(r.backend.Crash(r.Store))
			r.open()
			r.equal("turns", inputs(r.turns("a")), []string{"first"})
			r.restart()
			r.inherit("first", 1)
		}},
		{"a claim does not outlast its process", func(r *fixture) {
			old := r.begin("a", "first")
			r.restart()
			r.stale(old.Claim)
			current := r.claim("first")
			r.stale(old.Claim)
			r.finish(current)
			r.crash()
			r.noTurn()
		}},
		{"a closed store takes no writes, and is not healthy", func(r *fixture) {
			r.ok(r.Health(r.ctx))
			r.ok(r.Close())
			write, health := r.Accept(r.ctx, r.question("a", "ann", "late")), r.Health(r.ctx)
			r.start()
			r.equal("the write and Health fail", []bool{write != nil, health != nil}, []bool{true, true})
			r.noTurn()
		}},
	}
}

// inherit claims a turn that an earlier process was running.
func (r *fixture) inherit(input string, crashes int) *held {
	r.t.Helper()
	h := r.claim(input)
	r.equal("inherited, crashes", []any{h.Inherited, h.Crashes}, []any{true, crashes})
	return h
}
