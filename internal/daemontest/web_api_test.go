package daemontest

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/shell/web"
)

// webRefund is a tool with a side effect, and more settings.
func webRefund(more string) setup {
	return setup{
		agent: "tools: [refund]",
		tools: "refund: {type: http, description: Refund., method: POST, url: BACKEND/refund, params: {order: {type: string}}, " + more + "}",
	}
}

func (w *website) scriptRefund() {
	w.model.Script(callThenReport(fakemodel.Call{Name: "refund", Args: `{"order":"17"}`}))
}

func (w *website) refunds(want int) {
	w.Helper()
	if got := len(w.backend.hits()); got != want {
		w.Errorf("the tool ran %d times, want %d", got, want)
	}
}

func TestWebAnswersAndRemembersByThread(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("", setup{})
		api := w.api()
		first := api.say("", "one\n\n<b>😀</b>")
		w.expect(first, "answered", "echo: one\n\n<b>😀</b>")
		api.say("user:42", "elsewhere")
		api.say(first.ThreadID, "two")
		third := api.say(first.ThreadID, "three")
		if r := w.request("three"); !r.Has("two") || r.Has("elsewhere") {
			t.Errorf("the model's memory is not the thread's: %s", r.Raw)
		}

		page := api.get("/v1/threads/"+first.ThreadID+"?limit=2", 200)
		if len(page.Turns) != 2 || !page.More || page.Turns[0].ChatInput != "two" || page.Turns[1].ID != third.ID {
			t.Fatalf("the latest turns are %s", page.raw)
		}
		page = api.get("/v1/threads/"+first.ThreadID+"?before="+page.Turns[0].ID, 200)
		if len(page.Turns) != 1 || page.More || page.Turns[0].Output != first.Output {
			t.Errorf("the earlier turns are %s", page.raw)
		}

		w.model.Script(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Status: 400, Text: "no"} })
		failed := api.say("", "fail")
		w.expect(failed, "failed", failed.ID)
	})
}

func TestWebAnswersCommandsWithoutATurn(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("routes: [{command: hours, reply: From 9 to 5.}]", setup{})
		api := w.api()
		api.say("t", "forget-me")
		w.expect(api.say("t", "/hours"), "answered", "From 9 to 5.")
		w.expect(api.stream("POST", askPath, webMessage("t", "/new")).until(nil), "answered", "Starting afresh")
		api.say("t", "later")
		if w.request("later").Has("forget-me") || w.turnsStored() != 2 {
			t.Errorf("/new had no effect, or a command became one of the %d turns", w.turnsStored())
		}
	})
}

func TestWebIdempotencyKeyGivesOneTurn(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("agents: [billing]", setup{agents: "billing: {model: main}", channels: "other: {type: web, agent: assistant, token: " + otherToken + "}"})
		keyed := w.api().with("Idempotency-Key", "k1")
		var racing sync.WaitGroup
		var ids [8]string
		for i := range ids {
			racing.Go(func() { ids[i] = keyed.say("", "once").ID })
		}
		racing.Wait()
		w.crash()
		w.reopen()
		again := keyed.say("", "once")
		w.expect(again, "answered", "echo: once")
		for _, id := range ids {
			if id != again.ID {
				t.Errorf("a repeat got the turn %q, want %s", id, again.ID)
			}
		}
		w.refused(keyed.post(askPath, webMessage("", "twice"), 409), "key_reused", "another request")
		keyed.post(askPath, webMessage("named", "once"), 409)
		keyed.post("/v1/agents/billing/messages", webMessage("", "once"), 409)
		if w.turnsStored() != 1 {
			t.Errorf("%d turns are stored, want 1", w.turnsStored())
		}
		w.expect(w.as(otherToken).with("Idempotency-Key", "k1").say("", "theirs"), "answered", "echo: theirs")
	})
}

func TestWebStreamCanBeDroppedAndFollowedAgain(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("", setup{})
		release := w.holdAnswer()
		stream := w.api().stream("POST", askPath, webMessage("t", "slow"))
		turn := stream.until(func(webBody) bool { return true })
		stream.preview("first half")
		w.must(stream.Close())

		w.expect(w.api().get(turn.path(), 200), "running", "")
		stream = w.api().stream("GET", turn.path(), "")
		stream.preview("first half")
		release()
		w.expect(stream.until(nil), "answered", "first half, second half")
		if n := len(w.model.Requests()); n != 1 {
			t.Errorf("the model was asked %d times", n)
		}
	})
}

// deafStore loses all that is published.
type deafStore struct{ store.Store }

func (deafStore) Subscribe(string, func(string)) func() { return func() {} }

func TestWebTurnIsReadOnAnotherNodeThatHearsNoHint(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("page: true", setup{})
		release := w.holdAnswer()
		visitor, _ := w.visitor()
		turn := visitor.begin("", "slow")
		node := httptest.NewServer(web.Kind().NewSite(w.cfg, deafStore{w.store}, slog.New(slog.DiscardHandler)))
		defer node.Close()
		w.url = node.URL
		stream := visitor.stream("GET", turn.path(), "")
		release()
		w.expect(stream.until(nil), "answered", "second half")
	})
}

func TestWebShutdownAnswersWhoeverWaitsAndLosesNoTurn(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("", setup{})
		release := w.holdAnswer()
		stream := w.api().stream("POST", askPath, webMessage("a", "slow"))
		stream.preview("first half")
		answered := make(chan webBody, 1)
		go func() {
			defer close(answered)
			answered <- w.api().post(askPath, webMessage("b", "slow too"), 202)
		}()
		w.request("slow too")
		w.stop()
		stream.until(nil)
		turn := <-answered
		release()
		w.reopen()
		w.expect(w.api().get(turn.path()+"?wait=60", 200), "answered", "second half")
	})
}

func TestWebTellsOfASideEffectOfUnknownOutcome(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("", webRefund(""))
		w.scriptRefund()
		w.backend.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		stream := w.api().stream("POST", askPath, webMessage("t", "refund"))
		turn := stream.until(func(webBody) bool { return true })
		stream.until(func(b webBody) bool { return b.Activity == "refund" })
		w.backend.Await(w, "the tool runs", func() bool { return len(w.backend.hits()) > 0 })
		w.crash()
		w.reopen()
		turn = w.api().get(turn.path()+"?wait=60", 200)
		w.refunds(1)
		if len(turn.Notices) != 1 || !strings.Contains(turn.Notices[0], "refund is unknown") {
			t.Errorf("the turn is %s", turn.raw)
		}
	})
}

func TestWebStopsJustTheTurnThatIsNamed(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("", setup{})
		w.holdAnswer()
		api := w.api()
		running, queued, kept := api.begin("t", "slow"), api.begin("t", "never"), api.begin("t", "kept")
		w.request("slow")
		api.post(queued.path()+"/stop?wait=0", "", 202)
		w.expect(api.get(running.path(), 200), "running", "")
		w.expect(api.post(running.path()+"/stop?wait=60", "", 200), "stopped", "Stopped")
		w.expect(api.get(kept.path()+"?wait=60", 200), "answered", "echo: kept")
		w.expect(api.get(queued.path(), 200), "stopped", "")
		w.expect(api.post(kept.path()+"/stop", "", 200), "answered", "echo: kept")
		if n := len(w.model.Requests()); n != 2 {
			t.Errorf("the model was asked %d times, want 2", n)
		}
	})
}

func TestWebMessageThatSteersNamesItsTurn(t *testing.T) {
	onWeb(t, func(w *website) {
		s := webRefund("")
		s.agent += ", on_busy: steer"
		w.open("", s)
		gate := make(chan struct{})
		w.model.Script(func(r fakemodel.Request) fakemodel.Reply {
			if r.Has("also") {
				return fakemodel.Reply{Text: "both"}
			}
			return fakemodel.Reply{Wait: gate, Calls: []fakemodel.Call{{Name: "refund", Args: `{"order":"17"}`}}}
		})
		first := w.api().begin("t", "refund")
		w.request("refund")
		second := w.api().begin("t", "also")
		close(gate)
		second = w.api().get(second.path()+"?wait=60", 200)
		if second.Status != "joined" || second.JoinedTo != first.ID {
			t.Errorf("the second turn is %s", second.raw)
		}
	})
}

func TestWebProgramDecidesOnlyWhereItIsNamed(t *testing.T) {
	t.Parallel()
	t.Run("the asker confirms", func(t *testing.T) {
		onWeb(t, func(w *website) {
			w.open("", webRefund("approval: true"))
			w.scriptRefund()
			w.expect(w.api().say("t", "refund"), "answered", "no_approver")
			w.refunds(0)
		})
	})
	t.Run("by its role", func(t *testing.T) {
		onWeb(t, func(w *website) {
			s := webRefund("approval: {approvers: [finance]}")
			s.top = "roles: {finance: []}"
			w.open("roles: [finance]", s)
			w.scriptRefund()
			api := w.api()
			turn, other := api.say("t", "refund"), api.stream("POST", askPath, webMessage("u", "refund")).until(nil)
			w.expect(other, "waiting", "")
			if turn.Status != "waiting" || !turn.Approvals[0].MayApprove {
				t.Fatalf("the turn is %s", turn.raw)
			}
			api.post(turn.path()+"/approvals/"+other.Approvals[0].ID, `{"approve": true}`, 404)
			w.expect(api.post(other.approval(), `{"approve": false, "reason": "too much"}`, 200), "answered", "too much")
			w.refunds(0)
			w.crash()
			w.reopen()
			w.expect(api.post(turn.approval(), `{"approve": true}`, 200), "answered", "backend-ok")
			w.refused(api.post(turn.approval(), `{"approve": true}`, 409), "not_open", "")
			w.refunds(1)
		})
	})
	t.Run("someone in a chat", func(t *testing.T) {
		onWeb(t, func(w *website) {
			w.open("page: true", webRefund(`approval: {approvers: ["chat:USER1"], to: "chat:USER1"}`))
			w.scriptRefund()
			api := w.api()
			turn := api.say("t", "refund")
			w.refused(api.post(turn.approval(), `{"approve": true}`, 403), "forbidden", "may not decide")
			api.post(askPath, webMessage("t", "!approve "+turn.Approvals[0].ID), 403)
			w.card(fake.Place{N: 1})
			w.tell(fake.Place{N: 1}, "!approve "+turn.Approvals[0].ID)
			w.see(fake.Place{N: 1}, "Approved by")
			w.expect(api.get(turn.path()+"?wait=60", 200), "answered", "backend-ok")

			visitor, _ := w.visitor()
			turn = visitor.say("", "refund")
			if turn.Status != "waiting" || turn.Approvals != nil {
				t.Errorf("a visitor is shown %s", turn.raw)
			}
			w.expect(visitor.post(turn.path()+"/stop?wait=60", "", 200), "stopped", "")
			w.refunds(1)
		})
	})
}

func TestWebCallerReachesOnlyItsOwn(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("agents: [billing], page: true", setup{
			agents:   "billing: {model: main, instructions: You bill.}, hidden: {model: main}",
			channels: "other: {type: web, agent: assistant, page: true, token: " + otherToken + "}",
		})
		visitor, thread := w.visitor()
		second, _ := w.visitor()
		callers := []webClient{w.api(), w.as(otherToken), visitor, second}
		var turns []webBody
		for i, name := range []string{thread, thread, "", ""} {
			turns = append(turns, callers[i].say(name, fmt.Sprint("secret-", i)))
		}
		w.ask(fake.Place{N: 1}, "secret-4")
		for trace, err := range w.store.Turns(w.Context(), "") {
			w.must(err)
			if trace.Address.Channel == "chat" {
				turns = append(turns, webBody{ID: string(trace.ID)})
			}
		}
		for i, caller := range callers {
			if own := caller.get("/v1/threads/"+turns[i].ThreadID, 200); len(own.Turns) != 1 || own.Turns[0].ID != turns[i].ID {
				t.Errorf("caller %d is listed %s", i, own.raw)
			}
			for j, turn := range turns {
				if i != j {
					caller.get(turn.path(), 404)
					caller.post(turn.path()+"/stop", "", 404)
				}
			}
		}
		for _, r := range w.model.Requests() {
			if strings.Count(r.Raw, "secret-") != 1 {
				t.Errorf("threads share memory: %s", r.Raw)
			}
		}
		second.get("/v1/threads/"+thread, 404)
		second.post(askPath, webMessage(thread, "hi"), 404)
		second.post(askPath, webMessage("of-my-choice", "hi"), 404)

		w.api().post("/v1/agents/billing/messages", webMessage("", "invoice"), 200)
		if !w.request("invoice").Has("You bill.") {
			t.Error("the agent that was named did not answer")
		}
		w.api().post("/v1/agents/hidden/messages", webMessage("", "hi"), 404)
		w.as(otherToken).post("/v1/agents/billing/messages", webMessage("", "hi"), 404)
		visitor.post("/v1/agents/billing/messages", webMessage("", "hi"), 404)
	})
}

func TestWebRefusesBadInputAndStoresNothing(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("page: true", setup{})
		for body, reason := range map[string]string{
			``: "one JSON object", `[]`: "one JSON object", `{"chatInput": "a"} {}`: "one JSON object", `{"chatInput": `: "not the JSON",
			`{}`: "chatInput is missing", `null`: "chatInput is missing", `{"chatInput": " \n"}`: "chatInput is missing",
			`{"chatInput": 5}`: "chatInput must be a string", `{"chatInput": "a\u0000"}`: "NUL", "{\"chatInput\": \"\xff\"}": "UTF-8",
			`{"chatInput": "a", "sessionId": "s"}`: `"sessionId"`,
			webMessage("a b", "a"):                 "thread's id", webMessage("..", "a"): "thread's id", webMessage(strings.Repeat("t", 129), "a"): "at most 128",
		} {
			w.refused(w.api().with("Accept", "text/event-stream").post(askPath, body, 400), "invalid", reason)
		}
		hello := webMessage("", "hello")
		w.refused(w.api().with("Idempotency-Key", strings.Repeat("k", 256)).post(askPath, hello, 400), "invalid", "255")
		w.refused(w.api().post(askPath+"?wait=601", hello, 400), "invalid", "600")
		w.refused(w.api().post(askPath, webMessage("", strings.Repeat("a", 1<<20)), 413), "too_large", "1024 KiB")
		w.api().post(askPath, strings.Repeat("a", 8<<20), 413)
		visitor, _ := w.visitor()
		w.refused(visitor.post(askPath, webMessage("", strings.Repeat("a", 32<<10)), 413), "too_large", "32 KiB")
		for _, token := range []string{"", siteToken[1:], siteToken + "0", "nonce.0123", visitor.headers[1][len("Bearer x"):]} {
			w.as(token).post(askPath, hello, 401)
		}
		if n := w.turnsStored(); n != 0 {
			t.Errorf("%d turns are stored", n)
		}
		w.expect(w.api().say("", strings.Repeat("word ", 20_000)), "answered", "echo: word")
	})
}

func TestWebRefusalsOfTheShellStoreNothing(t *testing.T) {
	onWeb(t, func(w *website) {
		w.open("agents: [billing]", setup{
			agents: "billing: {model: main, roles: [staff]}", top: "roles: {staff: ['site:*']}\nlimits: {messages_per_minute: 3, backlog: 1}",
		})
		release := w.holdAnswer()
		keyed := w.api().with("Idempotency-Key", "k")
		w.refused(keyed.post("/v1/agents/billing/messages", webMessage("t", "hi"), 403), "forbidden", "role")
		first := w.api().begin("t", "slow")
		w.refused(keyed.post(askPath, webMessage("t", "next"), 429), "backlog", "already waiting")
		release()
		w.api().get(first.path()+"?wait=60", 200)
		w.expect(keyed.say("t", "next"), "answered", "echo: next")

		var racing sync.WaitGroup
		var taken atomic.Int32
		for range 10 {
			racing.Go(func() {
				if status, got := w.api().try("POST", askPath, webMessage("", "flood")); status == 200 {
					taken.Add(1)
				} else {
					w.refused(got, "too_fast", "3 messages a minute")
					if got.header.Get("Retry-After") == "" {
						t.Error("there is no Retry-After")
					}
				}
			})
		}
		racing.Wait()
		if taken.Load() != 1 || w.turnsStored() != 3 {
			t.Errorf("%d of the flood were taken and %d turns stored, want 1 and 3", taken.Load(), w.turnsStored())
		}
		w.expect(keyed.say("t", "next"), "answered", "echo: next")
	})
}
