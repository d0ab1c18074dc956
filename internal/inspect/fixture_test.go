package inspect

import (
	"crypto/rand"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/memory"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// zone is an hour ahead, so that a date in it can differ from that in UTC.
func zone() *time.Location { return time.FixedZone("", 3600) }

func january(day, hour int) time.Time { return time.Date(2026, 1, day, hour, 30, 0, 0, time.UTC) }

func person(id string) chat.Sender { return chat.Sender{Channel: "work", ID: id} }

// fixture is a store that a test fills, and then runs commands on.
type fixture struct {
	t     *testing.T
	path  string
	store *bolt.Store
}

func newFixture(t *testing.T, dir string) *fixture {
	f := &fixture{t: t, path: filepath.Join(dir, "spool.db")}
	var err error
	f.store, err = bolt.Open(f.path)
	f.ok(err)
	t.Cleanup(f.close)
	return f
}

func (f *fixture) ok(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) close() { f.ok(f.store.Close()) }

// serve answers on the socket, as a daemon does.
func (f *fixture) serve() {
	listener, err := Listen(f.t.Context(), f.path)
	f.ok(err)
	server := &http.Server{Handler: Handler(f.store, filepath.Dir(f.path), zone())}
	go func() { _ = server.Serve(listener) }()
	f.t.Cleanup(func() { f.ok(server.Close()) })
}

// bothWays runs a test on a store that fill has written: directly, and through the socket.
func bothWays(t *testing.T, fill, test func(*fixture)) {
	for name, reach := range map[string]func(*fixture){"directly": (*fixture).close, "socket": (*fixture).serve} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			fill(f)
			reach(f)
			test(f)
		})
	}
}

// run returns a command's output, with NOW for each time that the store took from the clock.
func (f *fixture) run(c Command) (string, error) {
	var out strings.Builder
	err := Run(f.t.Context(), f.path, zone(), c, &out)
	return regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[.\dZ:+-]*`).ReplaceAllStringFunc(out.String(), func(s string) string {
		if strings.HasPrefix(s, "2026-01-3") || strings.HasPrefix(s, "2026-02-01") {
			return s
		}
		return "NOW"
	}), err
}

func (f *fixture) expect(c Command, want ...string) {
	f.t.Helper()
	got, err := f.run(c)
	f.ok(err)
	if got != strings.Join(append(want, ""), "\n") {
		f.t.Errorf("%+v gives\n%s\nwant\n%s", c, got, strings.Join(want, "\n"))
	}
}

func (f *fixture) fails(c Command, want error) string {
	f.t.Helper()
	out, err := f.run(c)
	if err == nil || !strings.Contains(err.Error(), want.Error()) {
		f.t.Errorf("%+v: got the error %v, want %q", c, err, want)
	}
	return out
}

func (f *fixture) accept(a chat.Arrival) {
	a.Key = rand.Text()
	f.ok(f.store.Accept(f.t.Context(), a))
}

func (f *fixture) claim() store.Claim {
	c, err := f.store.Claim(f.t.Context(), func(error) {})
	f.ok(err)
	return c
}

func (f *fixture) ask(id chat.TurnID, thread chat.ThreadID, by chat.Sender, at time.Time, input string) store.Claim {
	request := &chat.Request{ID: id, At: at, Address: chat.ParseAddress(string(thread)), Sender: by, Agent: "helper", Input: input}
	f.accept(chat.Arrival{At: at, Thread: thread, Sender: by, Request: request, Follow: true})
	return f.claim()
}

// finish ends a turn, whose answer the platform refuses if a refusal is given.
func (f *fixture) finish(c store.Claim, end store.Ending, refusal string, steps ...journal.Step) {
	used := model.Usage{Input: 100, Cached: 10, Output: 20, Cost: 0.25}
	p := store.Progress{Tally: store.Tally{Usage: used}, Steps: steps, Spent: used, Day: store.DayOf(c.At.In(zone()))}
	if refusal != "" {
		p.Posts = []chat.Post{{ID: c.PostID(), To: c.Address, Turn: c.ID, Text: "Re: " + c.Input}}
	}
	f.ok(f.store.Finish(f.t.Context(), c, p, end))
	for refusal != "" {
		d, err := f.store.ClaimPost(f.t.Context(), "work")
		f.ok(err)
		if d.ID == c.PostID() {
			f.ok(f.store.SettlePost(f.t.Context(), d, refusal))
			return
		}
		f.ok(f.store.SettlePost(f.t.Context(), d, ""))
	}
}

// await suspends a turn for a refund, and has people approve it.
func (f *fixture) await(c store.Claim, args string, quorum int, voters ...string) {
	id := "ap-" + string(c.ID)
	approval := chat.Approval{
		ID: id, Turn: c.ID, Path: "1.1", Tool: "refund", Args: args, Asker: c.Sender,
		PostID: id, To: c.Address, Quorum: quorum, Expires: c.At.Add(time.Hour), State: chat.ApprovalOpen,
	}
	f.ok(f.store.Suspend(f.t.Context(), c, store.Progress{}, []store.Wait{store.ApprovalWait(approval, c.At)}))
	for _, voter := range voters {
		f.accept(chat.Arrival{Vote: &chat.Vote{Approval: id, By: person(voter), At: c.At, Approve: true, Quorum: quorum}})
	}
}

// support fills a store. In work:C1, ann had a refund approved, and bob's question failed and its notice was refused.
// In work:C2, cyd made a remark, and ann's refund has one of two votes.
func support(f *fixture) {
	const args = `{"order":7}`
	f.await(f.ask("t1", "work:C1", person("ann"), january(30, 9), "Refund 7."), args, 1, "bob")
	f.finish(f.claim(), store.Ending{Outcome: store.Answered, Messages: []model.Message{
		{Role: model.RoleUser, Text: "Refund 7."},
		{Role: model.RoleAssistant, Calls: []model.Call{{ID: "c", Name: "refund", Args: args}}},
		{Role: model.RoleTool, CallID: "c", Text: "the start"},
		{Role: model.RoleAssistant, Text: "Done.\nAnything else?"},
	}}, "", journal.Step{Path: "1.1", Began: january(30, 10), Call: &journal.Call{
		Tool: "refund", Args: args, Effect: true, Outcome: journal.Done, Result: "the start", Whole: "the start and the end",
	}})
	f.ok(f.store.SaveSummary(f.t.Context(), "work:C1", memory.Summary{Text: "A refund.", Upto: 1}))
	f.finish(f.ask("t2", "work:C1", person("bob"), january(31, 9), "Hello?"), store.Ending{Outcome: store.Failed, Detail: "no model"}, "archived")
	f.accept(chat.Arrival{Thread: "work:C2", Sender: person("cyd"), Heard: []chat.Remark{{Sender: person("cyd"), Text: "Hm."}}})
	f.await(f.ask("t3", "work:C2", person("ann"), january(31, 23), "Refund 8."), `{"order":8}`, 2, "bob")
}
