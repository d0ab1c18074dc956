package daemontest

// The files team_*_test.go cover sub-agents, jobs, specialists, schedules and the built-in tools.

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// teamCast gives a script to each agent whose instructions start with a key. Any other is played by "".
type teamCast map[string]modelScript

func (c teamCast) script(r fakemodel.Request) fakemodel.Reply {
	for instructions, script := range c {
		if instructions != "" && strings.HasPrefix(r.System(), instructions) {
			return script(r)
		}
	}
	return c[""](r)
}

// Neither holds a mark of Markdown, so every platform passes them as they are.
var (
	teamOrder  = regexp.MustCompile(`DO (\S+) (\{[^{}]*\})`)
	teamReport = regexp.MustCompile(`^[^\n]*\[The background job [^\n]*\n`)
)

// teamObeying makes the calls that a question spells out as DO name {args}, and reports their results.
// It passes a job's report on after "report: ", and echoes anything else.
func teamObeying(r fakemodel.Request) fakemodel.Reply {
	question, _, _ := strings.Cut(r.Input(), "\n\n[")
	if head := teamReport.FindString(question); head != "" {
		return fakemodel.Reply{Text: "report: `" + question[len(head):] + "`"}
	}
	var calls []fakemodel.Call
	for _, order := range teamOrder.FindAllStringSubmatch(question, -1) {
		calls = append(calls, fakemodel.Call{Name: order[1], Args: order[2]})
	}
	if calls == nil {
		return fakemodel.Reply{Text: "echo: " + question}
	}
	return callThenReport(calls...)(r)
}

// startTeam is start, with teamObeying for each agent that the cast leaves out.
func (w *world) startTeam(s setup, cast teamCast) {
	w.Helper()
	all := teamCast{"": teamObeying}
	maps.Copy(all, cast)
	w.model.Script(all.script)
	w.start(s)
}

// teamDo has a place's user order calls, given as names and arguments in turn, and returns the results as the model is told them.
func (w *world) teamDo(at fake.Place, calls ...string) string {
	w.Helper()
	return w.teamDoAs(at, at.N, calls...)
}

func (w *world) teamDoAs(at fake.Place, user int, calls ...string) string {
	w.Helper()
	asked, answered := len(w.model.Requests()), strings.Count(w.room.Text(at), "result: ")
	text := "Please"
	for call := range slices.Chunk(calls, 2) {
		text += " DO " + call[0] + " " + call[1]
	}
	w.Say(fake.Message{Place: at, User: user, Text: text, Mention: at.Shared})
	w.room.Await(w, fmt.Sprintf("%q is answered", text), func() bool { return strings.Count(w.room.Text(at), "result: ") > answered })
	for _, r := range w.model.Requests()[asked:] {
		if strings.Contains(r.Input(), text) && len(r.Results()) > 0 {
			return strings.Join(r.Results(), " ")
		}
	}
	w.Fatalf("the model was told no result of %q", text)
	return ""
}

func (w *world) teamWant(got string, want ...string) {
	w.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			w.Errorf("got %.1000s\nwant %s in it", got, text)
		}
	}
}

// teamAsked returns the requests of the agent whose instructions start so.
func (w *world) teamAsked(instructions string) []fakemodel.Request {
	return slices.DeleteFunc(w.model.Requests(), func(r fakemodel.Request) bool { return !strings.HasPrefix(r.System(), instructions) })
}

// teamWantTools checks what a request offers. A leading "!" says that it must not offer the rest.
func (w *world) teamWantTools(r fakemodel.Request, names ...string) {
	w.Helper()
	for _, name := range names {
		if name, negated := strings.CutPrefix(name, "!"); slices.Contains(r.Tools, name) == negated {
			w.Errorf("whether %s is offered is %v in %q", name, negated, r.Tools)
		}
	}
}

// teamRefusing fails a request for good.
func teamRefusing(fakemodel.Request) fakemodel.Reply {
	return fakemodel.Reply{Status: 400, Text: "the provider's own words"}
}
