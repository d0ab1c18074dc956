package storetest

import (
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

func outboxTests() []test {
	return []test{
		{"a thread's posts go in order, threads side by side, channels apart", func(r *fixture) {
			r.put(post("a", "z"), post("a", "y"), chat.Post{ID: "far", To: chat.Address{Channel: "work2", Chat: "a"}})
			first := r.claimPost("z")
			r.equal("a new post", []any{first.Post, first.Revision, first.Queued.IsZero()}, []any{post("a", "z"), 1, false})
			r.put(post("a", "x"), post("b", "beside"))
			r.deliver("beside")
			r.noPost()
			r.settle(first)
			r.deliver("y")
			r.deliver("x")
			r.noPost()
			far, err := r.ClaimPost(r.ctx, "work2")
			r.ok(err)
			r.equal("the other channel's", far.ID, "far")
		}},
		{"the answer takes over the messages of its preview", func(r *fixture) {
			h := r.begin("a", "first")
			r.preview(h)
			d := r.claimPost(h.PostID())
			d.Parts = []chat.Landing{{ID: "m1", Revision: 1}}
			r.settle(d)
			r.noPost()
			r.crash()
			r.finish(r.claim("first"), answer(h))
			got := r.deliver(h.PostID())
			r.equal("the answer", got, chat.Delivery{Post: answer(h), Revision: 2, Queued: d.Queued, Parts: d.Parts})
		}},
		{"a revision of an owed post keeps its place and its loading sign", func(r *fixture) {
			h := r.begin("a", "first")
			preview := answer(h)
			preview.Preview, preview.Loading = true, true
			r.ok(r.PutPreview(r.ctx, preview))
			r.put(post("a", "later"))
			r.finish(h, answer(h))
			d := r.deliver(h.PostID())
			r.equal("preview, loading", []bool{d.Preview, d.Loading}, []bool{false, true})
			r.deliver("later")
			r.noPost()
		}},
		{"a revision during a claim is still owed, even after a refusal", func(r *fixture) {
			h := r.begin("a", "first")
			r.preview(h)
			d := r.claimPost(h.PostID())
			r.finish(h, answer(h))
			r.noPost()
			d.Parts = []chat.Landing{{ID: "m1", Revision: 1}}
			r.ok(r.SettlePost(r.ctx, d, "bad markup"))
			got := r.deliver(h.PostID())
			r.equal("the answer", []any{got.Post, got.Parts}, []any{answer(h), d.Parts})
			r.equal("undelivered", all(r, r.Undelivered(r.ctx)), nil)
		}},
		{"an update takes up the latest revision", func(r *fixture) {
			h := r.begin("a", "first")
			r.preview(h)
			d := r.claimPost(h.PostID())
			r.finish(h, answer(h))
			d.Parts, d.Doubtful = []chat.Landing{{ID: "m1", Revision: 1}, {Resends: 1}}, true
			latest, err := r.UpdatePost(r.ctx, d)
			r.ok(err)
			r.equal("updated", []any{latest.Post, latest.Revision, latest.Parts, latest.Doubtful}, []any{answer(h), 2, d.Parts, true})
			r.settle(latest)
			r.ok(r.Drained(r.ctx, channel))
		}},
		{"a preview that comes late is dropped", func(r *fixture) {
			h := r.begin("a", "first")
			a := r.approval(h, "ap")
			r.suspend(h, a)
			r.preview(h)
			r.vote(a, "bob", true)
			r.deliver("ap")
			r.noPost()
			h = r.claim("first")
			r.finish(h, answer(h))
			r.preview(h)
			r.equal("the post", r.deliver(h.PostID()).Post, answer(h))
			r.preview(h)
			r.ok(r.PutPreview(r.ctx, chat.Post{ID: "none.0", To: address("a"), Turn: "none", Preview: true}))
			r.noPost()
		}},
		{"a post that was claimed at a crash is doubtful, and keeps its parts", func(r *fixture) {
			r.put(post("a", "sent"), post("a", "half"))
			r.equal("doubtful at first", r.deliver("sent").Doubtful, false)
			d := r.claimPost("half")
			d.Parts = []chat.Landing{{ID: "m1", Revision: 1}}
			_, err := r.UpdatePost(r.ctx, d)
			r.ok(err)
			r.crash()
			r.put(post("a", "new"))
			again := r.claimPost("half")
			r.equal("after the crash", []any{again, again.Doubtful}, []any{d, true})
			r.restart()
			r.equal("doubtful after a close", r.deliver("half").Doubtful, true)
			r.deliver("new")
			r.put(post("a", "newer"))
			r.equal("a later post is doubtful", r.deliver("newer").Doubtful, false)
		}},
		{"a claim that has ended writes nothing", func(r *fixture) {
			h := r.begin("a", "first")
			r.preview(h)
			old := r.claimPost(h.PostID())
			r.finish(h, answer(h))
			r.once(func() error { return r.SettlePost(r.ctx, old, "") })
			r.stalePost(old)
			closed := r.claimPost(h.PostID())
			r.stalePost(old)
			r.restart()
			current := r.claimPost(h.PostID())
			r.stalePost(old)
			r.stalePost(closed)
			r.settle(current)
			r.stalePost(current)
		}},
		{"a refusal is listed, unless of a preview, and the thread goes on", func(r *fixture) {
			h := r.begin("a", "first")
			r.preview(h)
			r.put(post("a", "refused"), post("a", "next"))
			r.refuse(h.PostID())
			r.refuse("refused")
			r.crash()
			r.deliver("next")
			r.noPost()
			listed := each(all(r, r.Undelivered(r.ctx)), func(f store.Refusal) []any { return []any{f.Post, f.Reason, f.At.IsZero()} })
			r.equal("undelivered", listed, [][]any{{post("a", "refused"), "no such chat", false}})
		}},
		{"Drained waits for what is owed, and no more", func(r *fixture) {
			r.ok(r.Drained(r.ctx, channel))
			r.preview(r.begin("a", "first"))
			r.put(post("a", "last"))
			drained := make(chan error, 1)
			go func() { drained <- r.Drained(r.ctx, channel) }()
			r.ok(r.Drained(r.ctx, "work2"))
			r.deliver(r.turns("a")[0].PostID())
			last := r.claimPost("last")
			r.noPost()
			r.equal("returns of Drained while a post is claimed", len(drained), 0)
			r.settle(last)
			r.ok(<-drained)
		}},
	}
}

func post(room, id string) chat.Post {
	return chat.Post{ID: id, To: address(room), Text: "text of " + id}
}

func answer(h *held) chat.Post {
	return chat.Post{ID: h.PostID(), To: h.Address, Turn: h.ID, Text: "the answer"}
}

func (r *fixture) put(posts ...chat.Post) {
	r.t.Helper()
	r.accept(chat.Arrival{Key: "posts:" + r.unique(), Posts: posts})
}

func (r *fixture) preview(h *held) {
	r.t.Helper()
	p := answer(h)
	p.Text, p.Preview = "the ans", true
	r.ok(r.PutPreview(r.ctx, p))
}

func (r *fixture) claimPost(id string) chat.Delivery {
	r.t.Helper()
	d, err := r.ClaimPost(r.ctx, channel)
	r.ok(err)
	r.equal("the claimed post", d.ID, id)
	return d
}

func (r *fixture) settle(d chat.Delivery) {
	r.t.Helper()
	r.ok(r.SettlePost(r.ctx, d, ""))
}

func (r *fixture) deliver(id string) chat.Delivery {
	r.t.Helper()
	d := r.claimPost(id)
	r.settle(d)
	return d
}

func (r *fixture) refuse(id string) {
	r.t.Helper()
	r.ok(r.SettlePost(r.ctx, r.claimPost(id), "no such chat"))
}

func (r *fixture) noPost() {
	r.t.Helper()
	r.put(post("probe"+r.unique(), "none but the probe"))
	r.deliver("none but the probe")
}

func (r *fixture) stalePost(d chat.Delivery) {
	r.t.Helper()
	_, err := r.UpdatePost(r.ctx, d)
	r.refused("UpdatePost", err, store.ErrNotClaimed)
	r.refused("SettlePost", r.SettlePost(r.ctx, d, ""), store.ErrNotClaimed)
}
