package core_test

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/coretest"
)

func newAgent(m model.Caller, set ...*tools.Tool) *core.Agent {
	return &core.Agent{Name: "assistant", Instructions: "You help.", Model: m, Tools: []tools.Source{tools.Set(set)}, MaxIterations: 5}
}

func question(turn *coretest.Turn) core.Input {
	return core.Input{ChatInput: "Help me.", Scope: turn.Scope()}
}

// texts returns the text of each message that has any.
func texts(messages []model.Message) (all []string) {
	for _, m := range messages {
		if m.Text != "" {
			all = append(all, m.Text)
		}
	}
	return all
}

func wantTexts(t *testing.T, messages []model.Message, want ...string) {
	t.Helper()
	if !slices.Equal(texts(messages), want) {
		t.Errorf("the messages are %q, want %q", texts(messages), want)
	}
}

func mustRun(t *testing.T, agent *core.Agent, in core.Input) core.Output {
	t.Helper()
	out, err := agent.Run(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestTheModelIsGivenEachResultUntilItAnswers(t *testing.T) {
	var runs coretest.Runs
	m := coretest.Script(coretest.Call("look"), coretest.Call("pay"), coretest.Say("Paid."))
	agent := newAgent(m, runs.Tool("look", tools.ReadOnly, nil), runs.Tool("pay", tools.SideEffect, nil))

	out := mustRun(t, agent, question(coretest.NewTurn(t, "")))
	if out.Text != "Paid." || out.Iterations != 3 {
		t.Errorf("the answer is %q after %d replies", out.Text, out.Iterations)
	}
	wantTexts(t, m.Requests()[2].Current, "Help me.", "look done", "pay done")
	wantTexts(t, out.Messages, "Help me.", "look done", "pay done", "Paid.")
}

func TestARerunOverAWholeJournalAsksAndRunsNothing(t *testing.T) {
	var runs coretest.Runs
	turn := coretest.NewTurn(t, "")
	pay := runs.Tool("pay", tools.SideEffect, nil)
	first := mustRun(t, newAgent(coretest.Script(coretest.Call("pay"), coretest.Say("Paid.")), pay), question(turn))
	if err := turn.Journal.Flush(); err != nil {
		t.Fatal(err)
	}
	turn.Journal.Restart()

	// A model without a script fails any request.
	again := mustRun(t, newAgent(coretest.Script(), pay), question(turn))
	if !reflect.DeepEqual(again, first) {
		t.Errorf("the rerun gave %+v, want %+v", again, first)
	}
	runs.Want(t, "pay")
}

func TestACrashAtAnyCommitRepeatsNoSideEffect(t *testing.T) {
	// The commits are: the first reply, look's result, the second reply, pay's intent and pay's result.
	for crashAt, want := range map[int]struct {
		looks, requests int
		payResult       string
	}{
		1: {1, 4, "pay done"},
		2: {2, 3, "pay done"},
		3: {1, 4, "pay done"},
		4: {1, 3, "pay done"},
		5: {1, 3, tools.Interrupted()},
	} {
		var runs coretest.Runs
		m := coretest.Script(coretest.Call("look"), coretest.Call("pay"), coretest.Say("Finished."))
		agent := newAgent(m, runs.Tool("look", tools.ReadOnly, nil), runs.Tool("pay", tools.SideEffect, nil))
		turn := coretest.NewTurn(t, "")
		turn.Journal.CrashAt = crashAt
		_, err := agent.Run(t.Context(), question(turn))
		if !errors.Is(err, coretest.ErrCrashed) || !tools.Halts(err) {
			t.Fatalf("a crash at commit %d gave %v", crashAt, err)
		}
		turn.Journal.Restart()

		out := mustRun(t, agent, question(turn))
		wantTexts(t, out.Messages, "Help me.", "look done", want.payResult, "Finished.")
		if runs.Count("pay") != 1 || runs.Count("look") != want.looks || len(m.Requests()) != want.requests {
			t.Errorf("with a crash at commit %d, %q ran and the model was asked %d times", crashAt, runs.Names(), len(m.Requests()))
		}
	}
}

func TestAtItsLimitTheModelMustAnswer(t *testing.T) {
	for last, wantReason := range map[*model.Reply]string{
		new(coretest.Say("So far.")): "",
		new(coretest.Call("look")):   "I reached my limit of 2 steps",
	} {
		var runs coretest.Runs
		m := coretest.Script(coretest.Call("look"), coretest.Call("look"), *last)
		agent := newAgent(m, runs.Tool("look", tools.ReadOnly, nil))
		agent.MaxIterations = 2

		_, err := agent.Run(t.Context(), question(coretest.NewTurn(t, "")))
		if (err == nil) != (wantReason == "") || err != nil && core.Reason(err) != wantReason {
			t.Errorf("the error is %v, want %q", err, wantReason)
		}
		runs.Want(t, "look", "look")
		before, final := m.Requests()[1], m.Requests()[2]
		note := final.Current[len(final.Current)-1].Note
		if before.NoCalls || !final.NoCalls || !strings.Contains(note, "no more tools") {
			t.Errorf("NoCalls is %v and then %v, with the note %q", before.NoCalls, final.NoCalls, note)
		}
	}
}

func TestAStopLeavesEveryCallWithAResult(t *testing.T) {
	var runs coretest.Runs
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	pay := runs.Tool("pay", tools.SideEffect, func(ctx context.Context, _ tools.Call) (string, error) {
		stop()
		return "", ctx.Err()
	})
	agent := newAgent(coretest.Script(coretest.Call("pay", "mail")), pay, runs.Tool("mail", tools.SideEffect, nil))

	out, err := agent.Run(ctx, question(coretest.NewTurn(t, "")))
	said := texts(out.Messages)
	if !errors.Is(err, context.Canceled) || len(said) != 3 || said[1] != tools.Interrupted() || !strings.Contains(said[2], "cancelled") {
		t.Errorf("the error is %v, and the messages are %q", err, said)
	}
	runs.Want(t, "pay")
}

func TestASteeringMessageJoinsOnceAndOutlivesACrash(t *testing.T) {
	var runs coretest.Runs
	var queued []string
	look := runs.Tool("look", tools.ReadOnly, func(context.Context, tools.Call) (string, error) {
		queued = []string{"Make it blue."}
		return "red", nil
	})
	m := coretest.Script(coretest.Call("look"), coretest.Call("paint"), coretest.Say("Blue."))
	agent := newAgent(m, look, runs.Tool("paint", tools.SideEffect, nil))
	turn := coretest.NewTurn(t, "")
	steered := func() core.Input {
		in := question(turn)
		in.Steer = func(context.Context) (taken []string, _ []model.Image, _ error) {
			taken, queued = queued, nil
			return taken, nil, nil
		}
		return in
	}
	turn.Journal.CrashAt = 4 // That is the reply which follows the message.
	if _, err := agent.Run(t.Context(), steered()); !errors.Is(err, coretest.ErrCrashed) {
		t.Fatal(err)
	}
	turn.Journal.Restart()

	out := mustRun(t, agent, steered())
	wantTexts(t, m.Requests()[2].Current, "Help me.", "red", "Make it blue.")
	wantTexts(t, out.Messages, "Help me.", "red", "Make it blue.", "paint done", "Blue.")
}

func TestBriefingAndContextAreToldButNotRemembered(t *testing.T) {
	m := coretest.Script(coretest.Say("Hello."))
	in := question(coretest.NewTurn(t, ""))
	in.Briefing, in.Context = "Ann is new.", "A call is waiting."

	out := mustRun(t, newAgent(m), in)
	request := m.Requests()[0]
	wantTexts(t, request.Current, "Help me.", "A call is waiting.")
	wantTexts(t, out.Messages, "Help me.", "Hello.")
	if request.System != "You help." || !strings.Contains(request.Current[0].Note, in.Briefing) || strings.Contains(out.Messages[0].Note, in.Briefing) {
		t.Errorf("the instructions are %q, the note told %q, and the note kept %q", request.System, request.Current[0].Note, out.Messages[0].Note)
	}
}

func TestAnAnswerHasTheLabelsOfAllThatItRestsOn(t *testing.T) {
	var runs coretest.Runs
	salary := runs.Tool("salary", tools.ReadOnly, nil)
	salary.Roles = []string{"finance"}
	turn := coretest.NewTurn(t, "")
	turn.Asker.Roles = []string{"finance", "staff"}
	in := question(turn)
	in.Needs = [][]string{{"staff"}}

	out := mustRun(t, newAgent(coretest.Script(coretest.Call("salary", "salary"), coretest.Say("Plenty.")), salary), in)
	want := [][]string{{"staff"}, {"finance"}}
	if !reflect.DeepEqual(out.Needs, want) {
		t.Errorf("the answer needs %q, want %q", out.Needs, want)
	}
}

func TestAStructuredAnswerIsCheckedAndRepaired(t *testing.T) {
	cut := coretest.Say(`{"total":`)
	cut.Cut = true
	for name, c := range map[string]struct {
		answer           model.Reply
		repair           string
		repairs          int
		want, wantReason string
	}{
		"valid":         {answer: coretest.Say("```json\n{\"total\": 7}\n```"), want: `{"total":7}`},
		"repaired":      {answer: coretest.Say("It is seven."), repair: `{"total":7}`, repairs: 1, want: `{"total":7}`},
		"beyond repair": {answer: coretest.Say("It is seven."), repair: `{}`, repairs: 2, wantReason: "did not have the required form"},
		"cut off":       {answer: cut, repair: `{"total":7}`, wantReason: "cut off"},
	} {
		t.Run(name, func(t *testing.T) {
			fixer := coretest.Script(coretest.Say(c.repair))
			agent := newAgent(coretest.Script(c.answer))
			shape := json.RawMessage(`{"type":"object","properties":{"total":{"type":"integer"}},"required":["total"]}`)
			agent.Structure = &core.Structure{Schema: schema.New(shape), Fixer: fixer, Tries: 2}
			turn := coretest.NewTurn(t, "")
			// The second run takes its repairs from the journal.
			for range 2 {
				out, err := agent.Run(t.Context(), question(turn))
				if out.Text != c.want || (err == nil) != (c.wantReason == "") || !strings.Contains(core.Reason(err), c.wantReason) {
					t.Errorf("the answer is %q, and the error %v", out.Text, err)
				}
				if len(fixer.Requests()) != c.repairs {
					t.Errorf("the fixer was asked %d times, want %d", len(fixer.Requests()), c.repairs)
				}
			}
		})
	}
}
