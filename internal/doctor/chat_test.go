package doctor_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

// entry returns a line under models whose provider's name for the model is the entry's own.
func (p *patient) entry(name, more string) string {
	return fmt.Sprintf("  %s: {provider: openai, model: %[1]s, base_url: %q, api_key: %q, %s}\n", name, p.model.URL(), fakemodel.Key, more)
}

func TestEachModelIsSentWhatItsAgentsSend(t *testing.T) {
	p := newPatient(t)
	server := sdk.NewServer(&sdk.Implementation{Name: "notes"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "jot"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		t.Error("a tool was called")
		return nil, nil, nil
	})
	notes := serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil).ServeHTTP)
	text := "models:\n" + p.entry("big", "fallback: [spare]") + p.entry("spare", "") + p.entry("mender", "") + fmt.Sprintf(`
agents:
  front: {model: big, instructions: FRONT, tools: [notes], subagents: [clerk, twin, form]}
  clerk: {description: Files., instructions: CLERK}
  twin: {description: Files too., instructions: CLERK}
  form: {description: Fills in., instructions: FORM, output_schema: {type: object, properties: {shoe_size: {type: integer}}}, fixer: {model: mender}}
tools:
  notes: {type: mcp, url: %q}`, notes)
	p.model.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Has("FRONT") {
			return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "notes__jot", Args: "{}"}}}
		}
		return fakemodel.Reply{Text: "OK"}
	})
	p.examineWhole(text, 0, "big answers clerk, twin, form, front", "spare answers clerk, twin, form, front", "mender answers the fixer of form")
	var sent []string
	for _, r := range p.model.Requests() {
		parts := slices.DeleteFunc([]string{"FRONT", "jot", "CLERK", "FORM", "Repair", "shoe_size"}, func(s string) bool { return !strings.Contains(r.Raw, s) })
		sent = append(sent, r.Model+": "+strings.Join(parts, " "))
	}
	slices.Sort(sent)
	want := []string{"big: CLERK", "big: FORM shoe_size", "big: FRONT jot", "mender: Repair shoe_size", "spare: CLERK", "spare: FORM shoe_size", "spare: FRONT jot"}
	if !slices.Equal(sent, want) {
		t.Errorf("it sent %q, want %q", sent, want)
	}

	p.model.Script(func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.Model == "spare" && strings.Contains(r.Raw, "jot"):
			return fakemodel.Reply{Status: http.StatusBadRequest, Text: "Invalid schema for function 'jot'."}
		case strings.Contains(r.Raw, "response_format"):
			return fakemodel.Reply{Status: http.StatusBadRequest, Text: "Unknown field."} // A turn does without it.
		}
		return fakemodel.Reply{Text: "OK"}
	})
	p.examineWhole(text, 1, "FAIL  model spare: the model refused the request", "(sent by front)")
}

func TestInstructionsThatCannotFitFail(t *testing.T) {
	p := newPatient(t)
	text := "models:\n" + p.entry("small", "context_window: 2048") + "agents: {a: {instructions: " + strings.Repeat("word ", 9000) + "}}"
	p.examineWhole(text, 1, "too long for the model's context window", "larger context_window")
}

func TestPicksShutdownsAndModelsThatAreGone(t *testing.T) {
	p := newPatient(t)
	soon := time.Now().UTC().AddDate(0, 0, 59).Format(time.DateOnly)
	p.model.List(fakemodel.Listed{ID: "m", Shutdown: soon}, fakemodel.Listed{ID: "old", Shutdown: "2020-01-02"}, fakemodel.Listed{ID: "fresh"})
	p.model.Script(func(r fakemodel.Request) fakemodel.Reply {
		if r.Model == "old" {
			return fakemodel.Reply{Status: http.StatusNotFound, Text: "No."}
		}
		return fakemodel.Reply{Text: "OK"}
	})
	p.examine(p.entry("old", "")+fmt.Sprintf("  any: {provider: openai, base_url: %q, api_key: %q}", p.model.URL(), fakemodel.Key), 1,
		"warn  model main: the model m will be shut down on "+soon+". The provider has fresh",
		"FAIL  model old: the model old is gone: it was shut down on 2020-01-02. The provider has fresh, m",
		"fresh is picked", "ok    model any: fresh answers")
}

func TestAModelWithoutToolsFailsOnlyAnAgentThatListsSome(t *testing.T) {
	p := newPatient(t)
	p.model.Script(func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Tools) > 0 {
			return fakemodel.Reply{Status: http.StatusBadRequest, Text: "plain does not support tools"}
		}
		return fakemodel.Reply{Text: "OK"}
	})
	models := "models:\n" + p.entry("plain", "")
	p.examineWhole(models+"agents: {a: {}}", 0, "plain answers a")
	p.examineWhole(models+"agents: {a: {subagents: [b]}, b: {description: Helps.}}", 1, "plain answers b", "(sent by a)")
}

func TestAReplyThatBeginsWellAndAlwaysEndsBadlyFails(t *testing.T) {
	p := newPatient(t)
	text := "models:\n" + p.entry("flaky", "retry: 1") + "agents: {a: {}}"
	for reason, reply := range map[string]fakemodel.Reply{
		"the model is unavailable": {Events: []string{`data: {"choices":[{"delta":{"content":"Hello there. "}}]}`, `data: {"error":{"message":"boom"}}`}},
		"a tool call as text":      {Text: "One moment.\n<tool_call>get_environment</tool_call>"},
	} {
		p.model.Script(func(fakemodel.Request) fakemodel.Reply { return reply })
		p.examineWhole(text, 1, reason)
	}
}
