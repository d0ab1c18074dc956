package storetest

import (
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/internal/store"
)

func eraseTests() []test {
	return []test{
		{"a thread goes, but for its keys and what it is owed", func(r *fixture) {
			turn := r.converse("a", "ann", "first", cutCall("whole"))
			r.overhear("a", "bob", "remark")
			r.summarise("a", "summary", 1)
			r.converse("a:topic", "ann", "apart")
			r.put(post("a", "refused"), post("a", "owed"))
			r.refuse("refused")
			r.equal("found", []bool{r.erase("a", ""), r.erase("a", "")}, []bool{true, false})
			r.summarise("a", "late", 1)
			r.equal("threads", r.threadIDs(), []chat.ThreadID{threadOf("a:topic")})
			r.equal("turns", inputs(all(r, r.Turns(r.ctx, ""))), []string{"apart"})
			r.equal("memory", r.between("a", 0, 9), nil)
			r.equal("result", r.result("a", turn, "1.1"), nil)
			r.equal("undelivered", all(r, r.Undelivered(r.ctx)), nil)
			r.equal("its first key is seen", r.seen("event:1"), true)
			r.deliver("owed")
		}},
		{"a person goes from one thread, with its summary", func(r *fixture) {
			r.converse("a", "ann", "kept")
			a := r.question("a", "bob", "erased")
			a.Follow = true
			r.accept(a)
			h := r.claim("erased")
			r.finish(h, answer(h), post("a", "notice"))
			r.refuse(h.PostID())
			r.refuse("notice")
			r.overhear("a", "bob", "erased")
			r.overhear("a", "cyd", "kept")
			r.converse("b", "bob", "elsewhere")
			r.summarise("a", "summary", 2)
			r.summarise("b", "apart", 1)
			r.equal("found a stranger", r.erase("a", "work:bo"), false)
			r.equal("the summary then", r.span("a").Summary.Text, "summary")
			r.equal("found", r.erase("a", "work:bob"), true)
			r.equal("turns", inputs(all(r, r.Turns(r.ctx, ""))), []string{"kept", "elsewhere"})
			r.equal("memory", r.remembered("a"), []string{"0 kept", "2 cyd: kept"})
			r.equal("span", r.span("a"), memory.Span{End: 2})
			r.equal("thread", r.thread("a"), chat.Thread{Joined: r.began})
			r.equal("undelivered", each(all(r, r.Undelivered(r.ctx)), func(f store.Refusal) string { return f.ID }), []string{"notice"})
			r.equal("the other thread", []string{r.span("b").Summary.Text, r.thread("b").LastAsker}, []string{"apart", "work:bob"})
			r.erase("b", "work:bob")
			r.equal("threads with anyone left", r.threadIDs(), []chat.ThreadID{threadOf("a")})
		}},
		{"a card that another chat refused goes with its turn", func(r *fixture) {
			h := r.begin("a", "first")
			a := r.approval(h, "ap")
			a.To = address("approvers")
			r.suspend(h, a)
			r.stop("a", h.ID)
			r.refuse("ap")
			r.finish(r.claim("first"))
			r.erase("a", "work:ann")
			r.equal("undelivered", all(r, r.Undelivered(r.ctx)), nil)
		}},
		{"a post that another chat refused goes with its turn", func(r *fixture) {
			for _, who := range []string{"ann", "bob", "cyd"} {
				sent := post("elsewhere", who)
				sent.Turn = r.converse("a", who, "post it")
				r.put(sent)
				r.refuse(who)
			}
			refused := func() []string {
				return each(all(r, r.Undelivered(r.ctx)), func(f store.Refusal) string { return f.ID })
			}
			r.erase("a", "work:ann")
			r.equal("undelivered without the person", refused(), []string{"bob", "cyd"})
			r.erase("a", "")
			r.equal("undelivered without the thread", refused(), nil)
		}},
		{"a thread with unfinished turns is kept whole", func(r *fixture) {
			r.converse("a", "bob", "done")
			r.ask("a", "queued")
			for _, who := range []string{"", "work:ann", "work:bob"} {
				_, err := r.Erase(r.ctx, threadOf("a"), who)
				r.refused("Erase "+who, err, store.ErrBusy)
			}
			r.equal("turns", inputs(r.turns("a")), []string{"done", "queued"})
			r.equal("memory", r.remembered("a"), []string{"0 done"})
			r.claim("queued")
		}},
		{"a sweep takes keys, notes and usage as they expire", func(r *fixture) {
			h := r.begin("a", "first")
			r.charge(h, store.DayOf(r.began.Add(-store.LedgerLife-48*time.Hour)), 1)
			r.charge(h, store.DayOf(r.began), 2)
			r.finish(h)
			r.ok(r.State().Put(r.ctx, "brief", "x", time.Hour))
			r.ok(r.State().Put(r.ctx, "lasting", "x", 0))
			r.ok(r.Sweep(r.ctx, r.began, 0))
			r.equal("usage", r.spent("user", "work:ann", "2000-01-01"), used(2))
			r.equal("notes", len(r.notes("")), 2)
			r.ok(r.Sweep(r.ctx, r.began.Add(store.KeyLife-time.Hour), 0))
			r.equal("notes", r.notes(""), map[string]string{"lasting": "x"})
			r.equal("seen", r.seen("event:1"), true)
			r.ok(r.Sweep(r.ctx, r.began.Add(store.KeyLife+time.Hour), 0))
			r.equal("seen after KeyLife", r.seen("event:1"), false)
			r.equal("memory without retention", r.remembered("a"), []string{"0 first"})
		}},
		{"a sweep takes idle threads, and no unfinished one", func(r *fixture) {
			r.converse("idle", "ann", "old")
			h := r.begin("waiting", "waits")
			r.suspend(h, r.approval(h, "ap"))
			r.ok(r.Sweep(r.ctx, r.began.Add(23*time.Hour), 24*time.Hour))
			r.equal("threads", len(r.threadIDs()), 2)
			r.ok(r.Sweep(r.ctx, r.began.Add(25*time.Hour), 24*time.Hour))
			r.equal("threads", r.threadIDs(), []chat.ThreadID{threadOf("waiting")})
			r.equal("turns", inputs(all(r, r.Turns(r.ctx, ""))), []string{"waits"})
			r.equal("memory", r.between("idle", 0, 9), nil)
		}},
	}
}

func (r *fixture) erase(room, person string) bool {
	r.t.Helper()
	found, err := r.Erase(r.ctx, threadOf(room), person)
	r.ok(err)
	return found
}
