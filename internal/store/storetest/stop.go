package storetest

import (
	"context"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

func stopTests() []test {
	return []test{
		{"before the claim, across a crash", func(r *fixture) {
			r.stop("a", r.ask("a", "first"))
			r.crash()
			r.stopped(r.claim("first"))
		}},
		{"during the claim, which goes on", func(r *fixture) {
			h, other := r.begin("a", "first"), r.begin("b", "other")
			r.ask("a", "second")
			r.stop("a", h.ID, other.ID)
			r.stopped(h)
			r.noTurn()
			r.finish(h)
			r.ok(r.claim("second").ctx.Err())
			r.ok(other.ctx.Err())
			r.stop("b", other.ID)
			r.stopped(other)
		}},
		{"as it is being claimed", func(r *fixture) {
			for range 20 {
				a, accepted := r.arrival("a", "ann"), make(chan error)
				a.Stop = []chat.TurnID{r.ask("a", "racing")}
				go func() { accepted <- r.Accept(r.ctx, a) }()
				h := r.claim("racing")
				r.ok(<-accepted)
				r.stopped(h)
				r.finish(h)
			}
		}},
		{"after the end", func(r *fixture) {
			done := r.converse("a", "ann", "first")
			h := r.begin("a", "second")
			r.stop("a", done, "unknown")
			r.finish(h)
			r.ok(h.ctx.Err())
			r.equal("outcome", r.turns("a")[0].Outcome, store.Answered)
		}},
		{"of a queued turn, which then joins no other", func(r *fixture) {
			h := r.begin("a", "first")
			r.stop("a", r.ask("a", "second"))
			r.equal("queued", r.queued(h), nil)
			r.finish(h)
			r.ok(h.ctx.Err())
			r.stopped(r.claim("second"))
		}},
		{"a stopped turn takes no later message with it", func(r *fixture) {
			h := r.begin("a", "first")
			r.stop("a", h.ID)
			r.ask("a", "instead")
			r.equal("queued", r.queued(h), nil)
		}},
		{"of a waiting turn, whose approval is withdrawn", func(r *fixture) {
			h := r.begin("a", "first")
			a := r.approval(h, "ap")
			r.suspend(h, a)
			r.stop("a", h.ID)
			r.closed(a, chat.ApprovalWithdrawn)
			r.stopped(r.claim("first"))
		}},
		{"of a turn that is about to wait", func(r *fixture) {
			h := r.begin("a", "first")
			r.stop("a", h.ID)
			a := r.approval(h, "ap")
			r.suspend(h, a)
			r.closed(a, chat.ApprovalWithdrawn)
			r.stopped(r.claim("first"))
		}},
	}
}

func (r *fixture) stopped(h *held) {
	r.t.Helper()
	<-h.ctx.Done()
	r.refused("the interruption", context.Cause(h.ctx), store.ErrStopped)
}
