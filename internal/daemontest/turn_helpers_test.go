package daemontest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
	"github.com/spool-bot/spool/internal/store"
)

// refundTool is a tool with a side effect, and lookupTool one without. Both take more of their own settings.
func refundTool(more string) string {
	return `refund: {type: http, description: Refund., method: POST, url: "BACKEND/refund", body: "{{ args }}",
  params: {amount: {type: number, maximum: 500}, note: {type: string, optional: true}}, ` + more + "}"
}

func lookupTool(more string) string {
	return `lookup: {type: http, description: Look up., url: "BACKEND/lookup", ` + more + "}"
}

// billingSubagent is a sub-agent that [byAgent] knows as "You bill".
func billingSubagent(more string) string {
	return "billing: {description: Bills., instructions: You bill., " + more + "}"
}

func refundCall(amount int) fakemodel.Call {
	return fakemodel.Call{Name: "refund", Args: fmt.Sprintf(`{"amount":%d}`, amount)}
}

func lookupCall() fakemodel.Call { return fakemodel.Call{Name: "lookup"} }

func billingCall(task string) fakemodel.Call {
	return fakemodel.Call{Name: "delegate_subagent", Args: fmt.Sprintf(`{"agent":"billing","task":%q}`, task)}
}

type modelScript = func(fakemodel.Request) fakemodel.Reply

// byAgent plays the assistant and the billing sub-agent from a script each.
func byAgent(assistant, billing modelScript) modelScript {
	return func(r fakemodel.Request) fakemodel.Reply {
		if strings.Contains(r.System(), "You bill") {
			return billing(r)
		}
		return assistant(r)
	}
}

// onWord follows a script for a question that ends in a word, and echoes any other.
func onWord(word string, script modelScript) modelScript {
	return func(r fakemodel.Request) fakemodel.Reply {
		if question, _, _ := strings.Cut(r.Input(), "\n\n[These calls"); !strings.HasSuffix(question, word) {
			return fakemodel.Reply{Text: "echo: " + question}
		}
		return script(r)
	}
}

// inSteps gives the first reply to the question, the second to the first's results, and so on. Then it reports all results.
func inSteps(replies ...fakemodel.Reply) modelScript {
	return func(r fakemodel.Request) fakemodel.Reply {
		results := len(r.Results())
		for _, reply := range replies {
			if results <= 0 {
				return reply
			}
			results -= len(reply.Calls)
		}
		return callThenReport()(r)
	}
}

func calling(calls ...fakemodel.Call) fakemodel.Reply { return fakemodel.Reply{Calls: calls} }

func saying(text string) modelScript {
	return func(fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: text} }
}

// neverReplying holds a request until the daemon gives it up.
func neverReplying() fakemodel.Reply { return fakemodel.Reply{Wait: make(chan struct{})} }

// hangBackend holds each request to the backend until the daemon gives it up.
func (w *world) hangBackend() {
	w.backend.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
}

func (w *world) backendSays(text string) {
	w.backend.handle(func(rw http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(rw, text) })
}

func (w *world) awaitHits(n int) {
	w.Helper()
	w.backend.Await(w, fmt.Sprintf("the backend is called %d times", n), func() bool { return len(w.backend.hits()) >= n })
}

// wantBodies checks all that the backend was sent.
func (w *world) wantBodies(want ...string) {
	w.Helper()
	var got []string
	for _, h := range w.backend.hits() {
		got = append(got, strings.TrimSpace(h.body))
	}
	if !slices.Equal(got, want) {
		w.Errorf("the backend was sent %.300q, want %.300q", got, want)
	}
}

func (w *world) latestRequest() fakemodel.Request {
	all := w.model.Requests()
	return all[len(all)-1]
}

// wantTold checks what a request holds. A leading "!" says that it must not hold the rest.
func (w *world) wantTold(r fakemodel.Request, texts ...string) {
	w.Helper()
	for _, text := range texts {
		if text, negated := strings.CutPrefix(text, "!"); r.Has(text) == negated {
			w.Errorf("whether the model is told %q is %v in %.3000s", text, negated, r.Raw)
		}
	}
}

func (w *world) wantModelCalls(n int) {
	w.Helper()
	if got := len(w.model.Requests()); got != n {
		w.Errorf("the model was called %d times, want %d", got, n)
	}
}

// toolErrorCode returns the code of a result in the form {ok: false, error, message}, or "".
func toolErrorCode(result string) string {
	var report struct {
		OK             *bool
		Error, Message string
	}
	if json.Unmarshal([]byte(result), &report) != nil || report.OK == nil || *report.OK || report.Message == "" {
		return ""
	}
	return report.Error
}

// writeIn has a user mention the bot in a shared place.
func (w *world) writeIn(at fake.Place, user int, text string) {
	w.Say(fake.Message{Place: at, User: user, Text: text, Mention: true})
}

var typedApproval = regexp.MustCompile(`!approve (\w{8})`)

// openCardIDs waits for n open cards in a place, and returns the ids that they say to type.
func (w *world) openCardIDs(at fake.Place, n int) (ids []string) {
	w.Helper()
	w.room.Await(w, fmt.Sprintf("%d cards are open", n), func() bool {
		ids = nil
		for _, match := range typedApproval.FindAllStringSubmatch(w.room.Text(at), -1) {
			ids = append(ids, match[1])
		}
		return len(ids) == n
	})
	return ids
}

func (w *world) pressApprove(card fake.Post, user int) { w.Press(card, card.Buttons[0], user) }

// seeAside waits until a user alone is shown text.
func (w *world) seeAside(user int, text string) {
	w.Helper()
	w.room.Await(w, fmt.Sprintf("user %d is shown %q", user, text), func() bool {
		return strings.Contains(strings.Join(w.room.Asides(user), "\n"), text)
	})
}

// askStatus waits until all that was written in a place before has been stored, and checks the answer to !status.
func (w *world) askStatus(at fake.Place, want ...string) {
	w.Helper()
	before := strings.Count(w.room.Text(at), "Running:")
	w.tell(at, "!status")
	w.room.Await(w, "the status shows", func() bool { return strings.Count(w.room.Text(at), "Running:") > before })
	text := w.room.Text(at)
	for _, line := range want {
		if status := text[strings.LastIndex(text, "Running:"):]; !strings.Contains(status, line) {
			w.Errorf("the status %q lacks %q", status, line)
		}
	}
}

// restartWith is SIGTERM, once all that is owed has been delivered, and a start with another config.
func (w *world) restartWith(s setup) {
	w.Helper()
	w.drain()
	w.stop()
	w.start(s)
}

func (w *world) storedTurns() (turns []store.Trace) {
	w.Helper()
	for t, err := range w.store.Turns(w.Context(), "") {
		w.must(err)
		turns = append(turns, t)
	}
	return turns
}

func (w *world) storedJSON() string {
	w.Helper()
	text, err := json.Marshal(w.storedTurns())
	w.must(err)
	return string(text)
}
