package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

// quiet returns a node that neither renews nor patrols unless the test does so, and so depends on notifications.
func quiet(t testing.TB, url string) *Store {
	t.Helper()
	s := open(t, url)
	check(t, s.join(t.Context()))
	s.resumed.Store(true)
	return s
}

func pair(t *testing.T) (a, b *Store, url string) {
	url = pgtest.URL(t)
	return quiet(t, url), quiet(t, url), url
}

// expire has a node's lease run out in the database. The node itself has not noticed.
func expire(t *testing.T, url string, s *Store) {
	pgtest.Exec(t, url, fmt.Sprint(`UPDATE nodes SET expires = now() WHERE id = `, s.node))
}

func equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func notClaimed(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, store.ErrNotClaimed) {
		t.Fatalf("%s: got %v, want ErrNotClaimed", what, err)
	}
}

func question(room string) chat.Arrival {
	now, to := time.Now(), chat.Address{Channel: "work", Chat: room}
	r := &chat.Request{ID: chat.NewTurnID(now), At: now, Address: to, Sender: chat.Sender{Channel: "work", ID: "ann"}, Agent: "helper", Input: "Hello"}
	return chat.Arrival{Key: rand.Text(), At: now, Thread: to.ThreadID(), Sender: r.Sender, Request: r}
}

func notice(room, id string) chat.Arrival {
	return chat.Arrival{Key: id, Posts: []chat.Post{{ID: id, To: chat.Address{Channel: "work", Chat: room}, Text: id}}}
}

// claimTurn also returns the context that the claim's interrupt ends.
func claimTurn(t testing.TB, s store.Store) (store.Claim, context.Context) {
	t.Helper()
	ctx, interrupt := context.WithCancelCause(t.Context())
	c, err := s.Claim(t.Context(), interrupt)
	check(t, err)
	return c, ctx
}

func claimPost(t testing.TB, s store.Store) chat.Delivery {
	t.Helper()
	d, err := s.ClaimPost(t.Context(), "work")
	check(t, err)
	return d
}

// lead has a node wait for a role. The first channel is closed once it has it, and the second gets Lead's result.
func lead(ctx context.Context, s *Store) (<-chan struct{}, <-chan error) {
	leading, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- s.Lead(ctx, "role", func(ctx context.Context) error {
			close(leading)
			<-ctx.Done()
			return nil
		})
	}()
	return leading, ended
}

func TestATakeoverCountsAsACrashAndFencesTheOldNodeOut(t *testing.T) {
	a, b, url := pair(t)
	ctx := t.Context()
	check(t, a.Accept(ctx, question("a")))
	check(t, a.Accept(ctx, question("b")))
	check(t, a.Accept(ctx, notice("c", "post")))
	old, _ := claimTurn(t, a)
	idle, running := claimTurn(t, a)
	oldPost := claimPost(t, a)
	leading, ended := lead(ctx, a)
	<-leading

	expire(t, url, a)
	check(t, b.takeOver(ctx))
	c, _ := claimTurn(t, b)
	d := claimPost(t, b)
	equal(t, "the turn, inherited, crashes, doubtful", []any{c.ID, c.Inherited, c.Crashes, d.Doubtful}, []any{old.ID, true, 1, true})
	leading, _ = lead(ctx, b)
	<-leading

	// The old node still believes in its lease, so it is the database that refuses.
	eventually(t, func() error { return a.Record(ctx, old, store.Progress{}) }, store.ErrNotClaimed)
	eventually(t, func() error { return a.SettlePost(ctx, oldPost, "") }, store.ErrNotClaimed)
	eventually(t, a.renew, nil)
	notClaimed(t, "the interruption of a turn that wrote nothing", context.Cause(running))
	notClaimed(t, "Leased", a.Leased(ctx, idle.Fence))
	notClaimed(t, "Lead", <-ended)
	equal(t, "who runs the turn", []bool{a.Runs(c.ID), b.Runs(c.ID)}, []bool{false, true})

	again, _ := claimTurn(t, a)
	equal(t, "what the old node claims once it is back", again.ID, idle.ID)
	check(t, b.Finish(ctx, c, store.Progress{}, store.Ending{Outcome: store.Answered}))
}

func TestAFrozenNodesTurnLeavesNothingBehind(t *testing.T) {
	a, b, url := pair(t)
	ctx, q := t.Context(), question("a")
	check(t, a.Accept(ctx, question("a")))
	first, _ := claimTurn(t, a)
	check(t, a.Finish(ctx, first, store.Progress{}, store.Ending{Outcome: store.Answered, Messages: []model.Message{{Role: model.RoleUser, Text: "Hello"}}}))
	check(t, a.Accept(ctx, q))
	old, running := claimTurn(t, a)
	file := chat.File{Key: "report", Turn: old.ID}
	writes := map[string]func() error{
		"Accept":      func() error { return a.Accept(running, notice("a", "post")) },
		"SaveSummary": func() error { return a.SaveSummary(running, q.Thread, memory.Summary{Text: "stale", Upto: 1}) },
		"Put":         func() error { return a.State().Put(running, "note", "stale", 0) },
		// These two outlive their turn's context.
		"PutFile": func() error { return a.PutFile(ctx, q.Thread, file, []byte("stale")) },
		"PutPreview": func() error {
			return a.PutPreview(ctx, chat.Post{ID: old.PostID(), To: old.Address, Turn: old.ID, Text: "stale", Preview: true})
		},
	}
	attempt := func(when string) {
		var each sync.WaitGroup
		for name, write := range writes {
			each.Go(func() {
				if err := write(); err == nil && name != "PutPreview" {
					t.Errorf("%s was not refused %s", name, when)
				}
			})
		}
		each.Wait()
	}

	expire(t, url, a)
	check(t, b.takeOver(ctx))
	claimTurn(t, b)
	check(t, b.PutFile(ctx, q.Thread, file, []byte("fresh")))
	a.pool.Reset() // With new connections, only the fence is in its way.
	attempt("before the node knew of the takeover")
	eventually(t, a.renew, nil)
	attempt("after the node had joined anew")

	var left int
	pgtest.Exec(t, url, `SELECT (SELECT count(*) FROM outbox) + (SELECT count(*) FROM state) + (SELECT count(*) FROM files WHERE data <> 'fresh')`, &left)
	span, err := b.Span(ctx, q.Thread)
	check(t, err)
	equal(t, "stale rows, the summary", []any{left, span.Summary.Text}, []any{0, ""})
}

func TestAnArrivalWaitsForALeaseThatIsAboutToBeRenewed(t *testing.T) {
	url := pgtest.URL(t)
	s, ctx, q := quiet(t, url), t.Context(), question("a")
	expire(t, url, s)
	accepted := make(chan error)
	go func() { accepted <- s.Accept(ctx, q) }()
	for waiting := false; !waiting; runtime.Gosched() {
		s.wakeups.mu.Lock()
		waiting = s.wakeups.waiting[leaseEvent] != nil
		s.wakeups.mu.Unlock()
	}
	s.claims.extend(time.Now())
	check(t, s.renew())
	check(t, <-accepted)
}

// eventually repeats a call while it meets the connections that a takeover has ended.
func eventually(t *testing.T, call func() error, want error) {
	t.Helper()
	err := call()
	for i := 0; i < poolSize && err != nil && !errors.Is(err, store.ErrNotClaimed); i++ {
		err = call()
	}
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func TestANodeFrozenInATransactionHoldsNobodyUp(t *testing.T) {
	a, b, url := pair(t)
	ctx, q := t.Context(), question("a")
	check(t, a.Accept(ctx, q))
	claimTurn(t, a)
	err := a.update(ctx, func(frozen *tx) {
		frozen.lock(q.Thread)
		expire(t, url, a)
		check(t, b.takeOver(ctx))
		c, _ := claimTurn(t, b)
		check(t, b.Finish(ctx, c, store.Progress{}, store.Ending{Outcome: store.Answered}))
	})
	equal(t, "the frozen transaction fails", err != nil, true)
	a.resumed.Store(false)
}

func TestALeaseThatRanOutHoldsWorkBackUntilItIsRenewed(t *testing.T) {
	a, ctx := quiet(t, pgtest.URL(t)), t.Context()
	check(t, a.Accept(ctx, question("a")))
	c, running := claimTurn(t, a)
	leading, ended := lead(ctx, a)
	<-leading

	a.claims.extend(time.Now())
	notClaimed(t, "Lead", <-ended)
	impatient, cancel := context.WithCancel(ctx)
	cancel()
	equal(t, "Leased, Record, Health, Runs", []any{a.Leased(impatient, c.Fence), a.Record(ctx, c, store.Progress{}), a.Health(ctx), a.Runs(c.ID)},
		[]any{context.Canceled, errLapsed, errLapsed, false})

	leased := make(chan error)
	go func() { leased <- a.Leased(ctx, c.Fence) }()
	check(t, a.renew())
	check(t, errors.Join(<-leased, running.Err(), a.Record(ctx, c, store.Progress{})))
}

func TestAHandoverIsNoCrash(t *testing.T) {
	a, b, _ := pair(t)
	ctx := t.Context()
	check(t, a.Accept(ctx, question("a")))
	check(t, a.Accept(ctx, notice("a", "unsent")))
	claimTurn(t, a)
	var waiting errgroup.Group
	var c store.Claim
	var d chat.Delivery
	waiting.Go(func() (err error) { c, err = b.Claim(ctx, func(error) {}); return err })
	waiting.Go(func() (err error) { d, err = b.ClaimPost(ctx, "work"); return err })
	check(t, a.Close())
	check(t, waiting.Wait())
	equal(t, "inherited, crashes, doubtful", []any{c.Inherited, c.Crashes, d.Doubtful}, []any{true, 0, false})
}

func TestAStopReachesTheNodeThatRunsTheTurn(t *testing.T) {
	a, b, url := pair(t)
	ctx := t.Context()
	for _, notified := range []bool{true, false} {
		q := question(fmt.Sprint(notified))
		check(t, b.Accept(ctx, q))
		c, running := claimTurn(t, a)
		if !notified {
			b = quiet(t, url)
			b.end() // It sends nothing more.
			b.running.Wait()
			b.resumed.Store(false)
		}
		check(t, b.Accept(ctx, chat.Arrival{Key: rand.Text(), Thread: q.Thread, Stop: []chat.TurnID{c.ID}}))
		if !notified {
			check(t, running.Err())
			check(t, a.reconcile(ctx))
		}
		<-running.Done()
		equal(t, "the cause", context.Cause(running), store.ErrStopped)
	}
}

func TestAWriteWhoseAnswerWasLostIsSafeToRepeat(t *testing.T) {
	s, ctx := quiet(t, pgtest.URL(t)), t.Context()
	check(t, s.Accept(ctx, question("a")))
	lost, _ := claimTurn(t, s)
	s.claims.remove(lost.Fence) // As if the answer to the claim had never come.
	check(t, s.reconcile(ctx))
	c, _ := claimTurn(t, s)
	equal(t, "the turn, crashes", []any{c.ID, c.Crashes}, []any{lost.ID, 0})

	p := store.Progress{Serial: 1, Day: "2026-01-01", Spent: model.Usage{Input: 5}, Posts: notice("a", "post").Posts}
	check(t, s.Record(ctx, c, p))
	check(t, s.SettlePost(ctx, claimPost(t, s), ""))
	check(t, s.Record(ctx, c, p))
	check(t, s.Drained(ctx, "work"))

	p.Serial, p.Posts = 2, nil
	check(t, s.Suspend(ctx, c, p, nil))
	s.claims.byFence[c.Fence] = &claim{} // As if the answer had never come.
	notClaimed(t, "the repeat", s.Suspend(ctx, c, p, nil))
	spent, err := s.Spent(ctx, store.Account{Kind: "user", Name: "work:ann"}, p.Day)
	check(t, err)
	turn, err := s.Turn(ctx, c.ID)
	check(t, err)
	equal(t, "tokens, round", []any{spent.Input, turn.Round}, []any{int64(10), 1})
}

func TestAPostIsLeftToTheNodeThatPutItForAWhile(t *testing.T) {
	a, b, url := pair(t)
	ctx := t.Context()
	check(t, a.Accept(ctx, notice("a", "a's")))
	check(t, b.Accept(ctx, notice("a", "b's, behind it")))
	check(t, b.Accept(ctx, notice("b", "b's, apart")))
	equal(t, "the first that b gets", claimPost(t, b).ID, "b's, apart")
	check(t, a.SettlePost(ctx, claimPost(t, a), ""))
	check(t, a.Drained(ctx, "work"))
	pgtest.Exec(t, url, `UPDATE outbox SET home_until = now()`)
	equal(t, "what a gets later", claimPost(t, a).ID, "b's, behind it")
}

func TestNodesShareTheWorkAndKeepEachThreadsOrder(t *testing.T) {
	const threads, each = 8, 15
	url := pgtest.URL(t)
	nodes := []*Store{node(t, url), node(t, url), node(t, url)}
	ctx, done := context.WithCancel(t.Context())
	var mu sync.Mutex
	sent, total := map[string]string{}, 0
	var all errgroup.Group
	work := func(step func() error) {
		all.Go(func() (err error) {
			for err == nil {
				err = step()
			}
			done()
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		})
	}
	for _, s := range append(nodes, nodes...) {
		work(func() error {
			c, err := s.Claim(ctx, func(error) {})
			if err != nil {
				return err
			}
			return s.Finish(ctx, c, store.Progress{Posts: []chat.Post{{ID: c.PostID(), To: c.Address, Text: c.Input}}}, store.Ending{Outcome: store.Answered})
		})
		work(func() error {
			d, err := s.ClaimPost(ctx, "work")
			if err != nil {
				return err
			}
			mu.Lock()
			sent[d.To.Chat], total = sent[d.To.Chat]+d.Text, total+1
			if total == threads*each {
				done()
			}
			mu.Unlock()
			return s.SettlePost(ctx, d, "")
		})
	}
	const want = "abcdefghijklmno"
	for i := range threads * each {
		q := question(fmt.Sprint(i % threads))
		q.Request.Input = want[i/threads:][:1]
		check(t, nodes[i%len(nodes)].Accept(t.Context(), q))
	}
	check(t, all.Wait())
	for i := range threads {
		equal(t, "what was sent", sent[fmt.Sprint(i)], want)
	}
}

func TestTheBusCarriesAnyPayloadToOtherNodesInOrder(t *testing.T) {
	a, b, _ := pair(t)
	apart := open(t, pgtest.URL(t))
	want := []string{"", "same", "same", strings.Repeat("\x00\xff \n", 16<<10), "last"}
	got := make(chan string, 2*len(want))
	defer b.Subscribe("a topic", func(payload string) { got <- payload })()
	defer apart.Subscribe("a topic", func(string) { t.Error("a message has reached another schema") })()
	for _, payload := range want {
		check(t, a.Publish(t.Context(), "a topic", payload))
	}
	for i, payload := range want {
		equal(t, fmt.Sprint("whether message ", i, " is whole"), <-got == payload, true)
	}
}

func TestBookingsAddUpAcrossNodes(t *testing.T) {
	a, b, _ := pair(t)
	ctx := t.Context()
	for i, s := range []*Store{a, b, a} {
		reach, err := s.Book(ctx, "booked", time.Hour)
		check(t, err)
		equal(t, "the reach", reach.Round(time.Hour), time.Duration(i+1)*time.Hour)
	}
	check(t, a.Block(ctx, "blocked", 5*time.Hour))
	check(t, b.Block(ctx, "blocked", time.Hour))
	reach, err := b.Booked(ctx, "blocked", "free", "booked")
	check(t, err)
	equal(t, "the reaches", []time.Duration{reach[0].Round(time.Hour), reach[1], reach[2].Round(time.Hour)}, []time.Duration{5 * time.Hour, 0, 3 * time.Hour})
}

// BenchmarkClaim times the claim alone. Accepting and finishing each turn, which it leaves out, churn the queue meanwhile.
func BenchmarkClaim(b *testing.B) {
	for _, finished := range []int{0, 1_000_000} {
		b.Run(fmt.Sprint("finished=", finished), func(b *testing.B) {
			url := pgtest.URL(b)
			s, ctx := node(b, url), b.Context()
			pgtest.Exec(b, url, fmt.Sprintf(`
				INSERT INTO threads SELECT ('work:old' || n)::bytea, '{}' FROM generate_series(1, %[1]d / 10) n;
				INSERT INTO turns SELECT ('0' || n)::bytea, ('work:old' || n / 10)::bytea, 'work:ann', ('{"outcome":"answered","input":"' || repeat('x', 300) || '"}')::bytea
					FROM generate_series(1, %[1]d) n;
				INSERT INTO steps SELECT id, '1', '{"path":"1"}' FROM turns;
				ANALYZE threads, turns, steps`, finished))
			for b.Loop() {
				b.StopTimer()
				check(b, s.Accept(ctx, question("a")))
				b.StartTimer()
				c, err := s.Claim(ctx, func(error) {})
				b.StopTimer()
				check(b, err)
				check(b, s.Finish(ctx, c, store.Progress{}, store.Ending{Outcome: store.Answered}))
				b.StartTimer()
			}
		})
	}
}
