package storetest

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

func queueTests() []test {
	return []test{
		{"a thread runs one turn at a time, in the order of arrival", func(r *fixture) {
			older := r.question("a", "ann", "second")
			r.ask("a", "first")
			r.accept(older)
			first := r.claim("first")
			r.ask("a", "third")
			r.record(first, store.Progress{})
			r.noTurn()
			r.finish(first)
			r.finish(r.claim("second"))
			r.finish(r.claim("third"))
			r.noTurn()
			r.equal("unfinished", r.thread("a").Turns, nil)
		}},
		{"threads run side by side", func(r *fixture) {
			a, b := r.begin("a", "in a"), r.begin("a:topic", "in its topic")
			r.finish(b)
			r.finish(a)
		}},
		{"many workers keep each thread's order", manyWorkers},
		{"a wait for a turn or a post ends with its context", func(r *fixture) {
			ctx, cancel := context.WithCancel(r.ctx)
			go cancel()
			_, err := r.Claim(ctx, func(error) {})
			r.refused("Claim", err, context.Canceled)
			_, err = r.ClaimPost(ctx, channel)
			r.refused("ClaimPost", err, context.Canceled)
		}},
		{"a claim that has ended writes nothing", func(r *fixture) {
			suspended := r.begin("a", "first")
			approval := r.approval(suspended, "ap")
			r.suspend(suspended, approval)
			r.stale(suspended.Claim)
			r.vote(approval, "bob", true)
			current := r.claim("first")
			r.stale(suspended.Claim)
			r.finish(current)
			r.stale(current.Claim)
			paths := each(r.turns("a")[0].Steps, func(step journal.Step) journal.Path { return step.Path })
			r.equal("steps", paths, []journal.Path{"1.ap.approval"})
			r.equal("usage", all(r, r.Ledger(r.ctx)), nil)
		}},
		{"a turn that was never claimed takes no write", func(r *fixture) {
			r.ask("a", "first")
			r.stale(store.Claim{Trace: r.turns("a")[0]})
		}},
		{"a claim ends once, however many try", func(r *fixture) {
			h := r.begin("a", "first")
			a := r.approval(h, "ap")
			r.once(func() error {
				return r.Suspend(r.ctx, h.Claim, store.Progress{}, []store.Wait{store.ApprovalWait(a, r.began)})
			})
			r.equal("round", r.turns("a")[0].Round, 1)
		}},
		{"progress comes back with the next claim", func(r *fixture) {
			h := r.begin("a", "first")
			reply := journal.Step{Path: "2", Reply: &model.Reply{Message: model.Message{Role: model.RoleAssistant, Text: "zero \x00 <b>"}}}
			tally := store.Tally{Config: "hash", Worked: time.Minute, Usage: model.Usage{Input: 5}}
			r.record(h, store.Progress{Steps: []journal.Step{call("10", journal.Done), call("2.1", journal.Intended), reply}})
			r.record(h, store.Progress{Tally: tally, Steps: []journal.Step{call("2.1", journal.Done)}, Posts: []chat.Post{post("a", "note")}})
			r.crash()
			h = r.claim("first")
			r.equal("steps", h.Steps, []journal.Step{reply, call("2.1", journal.Done), call("10", journal.Done)})
			r.equal("tally", h.Tally, tally)
			r.deliver("note")
		}},
		{"an ending is kept", func(r *fixture) {
			r.ok(r.Finish(r.ctx, r.begin("a", "first").Claim, store.Progress{}, store.Ending{Outcome: store.Failed, Detail: "why"}))
			turn := r.turns("a")[0]
			r.equal("ending", []any{turn.Outcome, turn.Detail, turn.Ended.IsZero()}, []any{store.Failed, "why", false})
			r.equal("memory of an ending without messages", r.remembered("a"), nil)
		}},
		{"queued turns join the running one", func(r *fixture) {
			waiting := r.begin("a", "waiting")
			r.suspend(waiting, r.approval(waiting, "ap"))
			h := r.begin("a", "running")
			joiner := r.ask("a", "joins")
			r.ask("a", "stays")
			r.equal("queued", r.queued(h), []string{"joins", "stays"})
			r.record(h, store.Progress{Joined: []chat.TurnID{joiner}})
			r.equal("queued after the join", r.queued(h), []string{"stays"})
			r.crash()
			r.finish(r.claim("running"))
			r.claim("stays")
			joined := r.turns("a")[2]
			r.equal("the joined turn", []any{joined.Outcome, joined.Detail}, []any{store.Joined, h.ID})
		}},
		{"only a queued turn of the thread can join", func(r *fixture) {
			done := r.converse("a", "ann", "done")
			h, elsewhere := r.begin("a", "running"), r.begin("b", "elsewhere")
			r.ok(r.Finish(r.ctx, h.Claim, store.Progress{Joined: []chat.TurnID{done, elsewhere.ID, "unknown"}}, answered("running")))
			r.equal("outcomes", []store.Outcome{r.turns("a")[0].Outcome, r.turns("b")[0].Outcome}, []store.Outcome{store.Answered, ""})
		}},
		{"a result that was cut is loaded on demand, and only for its thread", func(r *fixture) {
			whole := strings.Repeat("é\x00", 1<<18)
			turn := r.converse("a", "ann", "first", cutCall("x"+whole))
			r.converse("b", "ann", "other")
			c := r.result("a", turn, "1.1")
			r.equal("the call", c, cutCall("x").Call)
			r.equal("it is whole", c.Whole == "x"+whole, true)
			r.equal("bytes in the trace", len(r.turns("a")[0].Steps[0].Call.Whole), 0)
			r.equal("for another thread", r.result("b", turn, "1.1"), nil)
			r.equal("at another path", r.result("a", turn, "1"), nil)
		}},
		{"a result that was not cut is found too", func(r *fixture) {
			step := cutCall("x")
			step.Call.Whole = ""
			turn := r.converse("a", "ann", "first", step)
			r.equal("the call", r.result("a", turn, "1.1"), step.Call)
			r.equal("for another thread", r.result("b", turn, "1.1"), nil)
		}},
	}
}

// stale checks that every write under a claim is refused.
func (r *fixture) stale(c store.Claim) {
	r.t.Helper()
	p := store.Progress{Steps: []journal.Step{call("9", journal.Done)}, Spent: model.Usage{Input: 1}, Day: "2026-01-01"}
	r.refused("Record", r.Record(r.ctx, c, p), store.ErrNotClaimed)
	r.refused("Suspend", r.Suspend(r.ctx, c, p, nil), store.ErrNotClaimed)
	r.refused("Finish", r.Finish(r.ctx, c, p, answered("stale")), store.ErrNotClaimed)
}

// once checks that, of many racing calls that end a claim, one does.
func (r *fixture) once(end func() error) {
	r.t.Helper()
	errs := make([]error, 32)
	var racers sync.WaitGroup
	for i := range errs {
		racers.Go(func() { errs[i] = end() })
	}
	racers.Wait()
	won := 0
	for _, err := range errs {
		if !errors.Is(err, store.ErrNotClaimed) {
			r.ok(err)
			won++
		}
	}
	r.equal("calls that ended the claim", won, 1)
}

func (r *fixture) queued(h *held) []string {
	r.t.Helper()
	queued, err := r.Queued(r.ctx, h.Claim)
	r.ok(err)
	return each(queued, func(q chat.Request) string { return q.Input })
}

func manyWorkers(r *fixture) {
	const threads, turns = 8, 12
	var running sync.Map
	group, ctx := errgroup.WithContext(r.ctx)
	work := func() error {
		c, err := r.Claim(ctx, func(error) {})
		if err != nil {
			return err
		}
		if other, busy := running.LoadOrStore(c.Address, c.Input); busy {
			return fmt.Errorf("turn %s was claimed while %s ran in its thread", c.Input, other)
		}
		err = r.Record(ctx, c, store.Progress{})
		running.Delete(c.Address)
		return errors.Join(err, r.Finish(ctx, c, store.Progress{}, answered(c.Input)))
	}
	repeat := func(do func(n int) error) {
		group.Go(func() (err error) {
			for n := 0; n < turns && err == nil; n++ {
				err = do(n)
			}
			return err
		})
	}
	for i := range threads {
		repeat(func(int) error { return work() })
		repeat(func(n int) error { return r.Accept(ctx, r.question(strconv.Itoa(i), "ann", strconv.Itoa(n))) })
	}
	r.ok(group.Wait())
	var want []string
	for n := range turns {
		want = append(want, fmt.Sprintf("%d %d", n, n))
	}
	for i := range threads {
		r.equal("memory", r.remembered(strconv.Itoa(i)), want)
	}
}
