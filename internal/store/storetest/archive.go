package storetest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
)

func archiveTests() []test {
	return []test{
		{"usage is charged to each account, by day", func(r *fixture) {
			h := r.begin("a", "first")
			r.charge(h, "2026-01-31", 1)
			r.charge(h, "2026-02-01", 2)
			r.charge(h, "2026-02-01", 4)
			r.record(h, store.Progress{Day: "2026-02-02"})
			r.accept(r.question("b", "ann2", "other"))
			r.charge(r.claim("other"), "2026-02-01", 8)
			r.equal("ann, from January", r.spent("user", "work:ann", "2026-01-31"), used(7))
			r.equal("ann, from February", r.spent("user", "work:ann", "2026-02-01"), used(6))
			r.equal("ann, later", r.spent("user", "work:ann", "2026-02-02"), model.Usage{})
			r.equal("the channel", r.spent("channel", channel, "2026-02-01"), used(14))
			r.equal("the ledger", r.ledger(), []string{
				"agent helper 2026-01-31 1", "agent helper 2026-02-01 14", "channel work 2026-01-31 1", "channel work 2026-02-01 14",
				"user work:ann 2026-01-31 1", "user work:ann 2026-02-01 6", "user work:ann2 2026-02-01 8",
			})
		}},
		{"a survey counts turns, by thread and person", func(r *fixture) {
			r.converse("a", "ann", "1")
			r.converse("a", "bob", "2")
			r.converse("a:topic", "ann", "3")
			r.overhear("b", "bob", "remark")
			r.ask("a", "unfinished")
			r.equal("all", r.survey("", ""), []string{"work:a 3", "work:a:topic 1", "work:b 0"})
			r.equal("a thread", r.survey(threadOf("a"), ""), []string{"work:a 3"})
			r.equal("a person", r.survey("", "work:bob"), []string{"work:a 1", "work:b 0"})
			r.equal("a person who is not there", r.survey(threadOf("b"), "work:ann"), nil)
			r.equal("an unknown thread", r.survey("work:", ""), nil)
		}},
		{"a turn is found by its id, with its journal and its reply", func(r *fixture) {
			h, steps := r.begin("a", "first"), []journal.Step{call("1.1", journal.Done)}
			r.ok(r.Finish(r.ctx, h.Claim, store.Progress{Steps: steps}, store.Ending{Outcome: store.Answered, Reply: "**yes** \x00"}))
			turn, err := r.Turn(r.ctx, h.ID)
			r.ok(err)
			r.equal("the turn", []any{turn.Request, turn.Steps, turn.Reply}, []any{h.Request, steps, "**yes** \x00"})
			turn, err = r.Turn(r.ctx, "unknown")
			r.ok(err)
			r.equal("an unknown one", turn, nil)
		}},
		{"long listings are whole and in order", longListings},
		{"a listing ends at its first error", func(r *fixture) {
			r.ask("a", "first")
			ctx, cancel := context.WithCancel(r.ctx)
			cancel()
			var errs []error
			for _, err := range r.Turns(ctx, "") {
				errs = append(errs, err)
			}
			r.equal("values", len(errs), 1)
			r.refused("Turns", errs[0], context.Canceled)
		}},
	}
}

func longListings(r *fixture) {
	const n = 1100
	var group errgroup.Group
	group.SetLimit(64)
	var threads []chat.ThreadID
	var turns []string
	for i := range n {
		name := fmt.Sprintf("%04d", i)
		a := r.question(name, "ann", name)
		if i%2 == 0 {
			a = r.question("long", "ann", name)
		} else {
			threads = append(threads, a.Thread)
		}
		turns = append(turns, name)
		group.Go(func() error { return r.Accept(r.ctx, a) })
	}
	r.ok(group.Wait())
	threads = append(threads, threadOf("long"))
	r.equal("threads", r.threadIDs(), threads)
	r.equal("surveyed", len(r.survey("", "work:ann")), len(threads))
	r.equal("all turns", inputs(all(r, r.Turns(r.ctx, ""))), turns)
	long := inputs(r.turns("long"))
	r.equal("one thread's turns", []any{len(long), slices.IsSorted(long)}, []any{n / 2, true})

	// A reader may write meanwhile, and may leave early.
	for _, err := range r.Threads(r.ctx) {
		r.ok(err)
		r.ok(r.Sweep(r.ctx, r.began.Add(store.KeyLife+time.Hour), 0))
		break
	}
	for i := range r.serial.Load() {
		r.equal("a swept key is seen", r.seen(fmt.Sprint("event:", i)), false)
	}
}

func used(n int64) model.Usage {
	return model.Usage{Input: n, Cached: 2 * n, Output: 3 * n, Cost: float64(n) / 4}
}

func (r *fixture) charge(h *held, day store.Day, n int64) {
	r.t.Helper()
	r.record(h, store.Progress{Day: day, Spent: used(n)})
}

func (r *fixture) spent(kind, name string, from store.Day) model.Usage {
	r.t.Helper()
	sum, err := r.Spent(r.ctx, store.Account{Kind: kind, Name: name}, from)
	r.ok(err)
	return sum
}

func (r *fixture) ledger() []string {
	r.t.Helper()
	return each(all(r, r.Ledger(r.ctx)), func(e store.Entry) string { return fmt.Sprintf("%s %s %s %d", e.Kind, e.Name, e.Day, e.Input) })
}

func (r *fixture) threadIDs() []chat.ThreadID {
	r.t.Helper()
	return each(all(r, r.Threads(r.ctx)), func(t store.ThreadInfo) chat.ThreadID { return t.ID })
}

func (r *fixture) survey(thread chat.ThreadID, person string) []string {
	r.t.Helper()
	return each(all(r, r.Survey(r.ctx, thread, person)), func(o store.Overview) string { return fmt.Sprintf("%s %d", o.ID, o.Asked) })
}
