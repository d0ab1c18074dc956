package storetest

import (
	"slices"
	"strconv"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/store"
)

func waitTests() []test {
	return []test{
		{"a timer frees its thread, keeps its time across a crash, and posts nothing", func(r *fixture) {
			h := r.begin("a", "waits")
			w := r.timer("w", time.Hour)
			r.park(h, w)
			r.crash()
			r.equal("when it goes on", r.thread("a").Turns[0].Until, w.Until)
			r.equal("the step", r.waitStep(w), w.Step())
			later := r.begin("a", "later")
			r.equal("what a later turn knows", later.Elsewhere, nil)
			r.finish(later)
			r.expire(w.Until.Add(-time.Second), w.Until)
			r.noTurn()

			r.expire(w.Until, time.Time{})
			r.equal("when it goes on, once woken", r.thread("a").Turns[0].Until, time.Time{})
			h = r.claim("waits")
			r.equal("round and open waits", []any{h.Round, len(h.OpenWaits())}, []any{1, 0})
			step := r.waitStep(w)
			r.equal("the outcome", []any{step.Wait.State, step.Began, step.Ended}, []any{journal.WaitTimedOut, w.Began, w.Until})
			r.noPost()
		}},
		{"a timer is no approval", func(r *fixture) {
			h := r.begin("a", "waits")
			w := r.timer("w", time.Hour)
			r.park(h, w)
			r.equal("the approval", r.openApproval(w.ID), nil)
			undecided, err := r.Undecided(r.ctx, store.Mark{}, 10)
			r.ok(err)
			r.equal("undecided", undecided, nil)
			r.backlog("with a timer", store.Backlog{Waiting: 1})
			r.vote(chat.Approval{ID: w.ID, Quorum: 1}, "bob", true)
			r.noTurn()
			r.equal("the wait after a vote", r.waitStep(w).Wait.State, journal.WaitOpen)
		}},
		{"a stop withdraws a timer", func(r *fixture) {
			h := r.begin("a", "waits")
			w := r.timer("w", time.Hour)
			r.park(h, w)
			r.stop("a", h.ID)
			r.claim("waits")
			r.equal("the outcome", r.waitStep(w).Wait.State, journal.WaitWithdrawn)
			r.expire(r.began, time.Time{})
			r.noPost()
		}},
		{"a turn that was stopped before it parks does not wait", func(r *fixture) {
			h := r.begin("a", "waits")
			r.stop("a", h.ID)
			w := r.timer("w", time.Hour)
			r.park(h, w)
			r.claim("waits")
			r.equal("the outcome", r.waitStep(w).Wait.State, journal.WaitWithdrawn)
			r.expire(r.began, time.Time{})
		}},
		{"a timer that ends while its turn runs is not opened again", func(r *fixture) {
			h := r.begin("a", "waits")
			soon, late := r.timer("soon", time.Minute), r.timer("late", time.Hour)
			r.park(h, late, soon)
			r.equal("when it goes on", r.thread("a").Turns[0].Until, soon.Until)
			r.expire(soon.Until, late.Until)
			h = r.claim("waits")
			r.expire(late.Until, time.Time{})
			r.park(h, late)
			r.claim("waits")
			r.equal("the outcome", r.waitStep(late).Wait.State, journal.WaitTimedOut)
		}},
		{"a timer and an approval close apart, each into the journal", func(r *fixture) {
			h := r.begin("a", "waits")
			a := r.approval(h, "ap")
			decision, first, second := store.ApprovalWait(a, r.began), r.timer("first", time.Minute), r.timer("second", 2*time.Minute)
			r.park(h, decision, first)
			r.equal("when it goes on, with people to wait for", r.thread("a").Turns[0].Until, time.Time{})
			r.expire(first.Until, a.Expires)
			r.equal("the approval", r.openApproval("ap"), a)
			r.park(r.claim("waits"), decision, second)
			r.vote(a, "bob", false)
			h = r.claim("waits")
			outcome := r.waitStep(decision).Wait
			r.equal("the decision", []any{outcome.State, outcome.Answer}, []any{journal.WaitAnswered, chat.ApprovalDenied})
			r.equal("the open waits", h.OpenWaits(), []store.Wait{second})
			r.finish(h)
			r.equal("the timer after the end", r.waitStep(second).Wait.State, journal.WaitWithdrawn)
			r.expire(r.began, time.Time{})
		}},
		{"more waits than a page time out together", func(r *fixture) {
			h := r.begin("a", "waits")
			late := r.timer("late", time.Hour)
			waits := []store.Wait{late}
			for i := range 501 {
				waits = append(waits, r.timer(strconv.Itoa(i), time.Minute))
			}
			r.park(h, waits...)
			r.expire(r.began.Add(time.Minute), late.Until)
			r.equal("the open waits", r.claim("waits").OpenWaits(), []store.Wait{late})
		}},
	}
}

// timer returns a new wait for a time.
func (r *fixture) timer(id string, length time.Duration) store.Wait {
	return store.Wait{ID: id, Kind: "timer", Path: journal.Path("1.1").Named(id), Began: r.began, Until: r.began.Add(length)}
}

// park suspends a turn without a post.
func (r *fixture) park(h *held, awaited ...store.Wait) {
	r.t.Helper()
	r.ok(r.Suspend(r.ctx, h.Claim, store.Progress{}, awaited))
}

// waitStep returns a wait's step in the journal of the first turn of thread "a".
func (r *fixture) waitStep(w store.Wait) journal.Step {
	r.t.Helper()
	steps := r.turns("a")[0].Steps
	i := slices.IndexFunc(steps, func(step journal.Step) bool { return step.Path == w.Path })
	if i < 0 {
		r.t.Fatalf("the journal has no step at %s", w.Path)
	}
	return steps[i]
}
