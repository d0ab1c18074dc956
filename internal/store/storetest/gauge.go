package storetest

import (
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

func gaugeTests() []test {
	return []test{
		{"what is finished is no backlog", func(r *fixture) {
			r.backlog("at first", store.Backlog{})
			r.converse("a", "ann", "done")
			r.put(chat.Post{ID: "sent", To: address("a")}, chat.Post{ID: "refused", To: address("a")})
			r.deliver("sent")
			r.refuse("refused")
			r.backlog("in the end", store.Backlog{})
		}},
		{"turns run or are queued, in any thread, and a crash ends their running", func(r *fixture) {
			first := r.begin("b", "first")
			r.record(first, store.Progress{})
			job := r.beginJob("b", "job")
			oldest := r.question("b", "ann", "second")
			r.accept(oldest)
			r.ask("a", "third")
			r.backlog("while two run", store.Backlog{Running: 2, Queued: 2, OldestTurn: oldest.Request.At})
			r.finish(job)
			r.crash()
			r.backlog("after the crash", store.Backlog{Queued: 3, OldestTurn: oldest.Request.At})
		}},
		{"a turn that waits for approval is not queued, and has no age once it is", func(r *fixture) {
			h := r.begin("a", "waits")
			x, y := r.approval(h, "x"), r.approval(h, "y")
			r.suspend(h, x, y)
			r.deliver("x")
			r.deliver("y")
			r.backlog("with both cards shown", store.Backlog{Waiting: 1, Approvals: 2})
			r.vote(x, "bob", true)
			r.deliver("x")
			r.backlog("with one decided", store.Backlog{Queued: 1, Approvals: 1})
		}},
		{"a post is owed until it is settled", func(r *fixture) {
			r.put(chat.Post{ID: "first", To: address("b")})
			d := r.claimPost("first")
			r.put(chat.Post{ID: "second", To: address("a")})
			r.backlog("with one claimed", store.Backlog{Posts: 2, OldestPost: d.Queued})
			r.settle(d)
			r.backlog("with one settled", store.Backlog{Posts: 1, OldestPost: r.claimPost("second").Queued})
		}},
	}
}

func (r *fixture) backlog(what string, want store.Backlog) {
	r.t.Helper()
	got, err := r.Backlog(r.ctx)
	r.ok(err)
	r.equal("the backlog "+what, got, want)
}
