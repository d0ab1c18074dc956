package tools_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/coretest"
)

// invoke calls a tool at the path "1".
func invoke(t *testing.T, turn *coretest.Turn, tool *tools.Tool, args string) (journal.Call, error) {
	return tools.Set{tool}.Invoke(t.Context(), turn.Scope(), "1", tool.Name, args)
}

func mustInvoke(t *testing.T, turn *coretest.Turn, tool *tools.Tool, args string) journal.Call {
	t.Helper()
	call, err := invoke(t, turn, tool, args)
	if err != nil {
		t.Fatal(err)
	}
	return call
}

// wantEnd checks a call's outcome, and the code of its failure, which is "" for none.
func wantEnd(t *testing.T, call journal.Call, outcome journal.Outcome, code string) {
	t.Helper()
	var got string
	if call.Failure != nil {
		got = call.Failure.Code
	}
	if call.Outcome != outcome || got != code {
		t.Errorf("the call is %s with the code %q, want %s with %q: %.200s", call.Outcome, got, outcome, code, call.Result)
	}
}

// fault is a [tools.Failure] of any kind.
type fault struct {
	code                 string
	status               int
	temporary, uncertain bool
}

func (f fault) Error() string   { return "it went wrong" }
func (f fault) Code() string    { return f.code }
func (f fault) HTTPStatus() int { return f.status }
func (f fault) Temporary() bool { return f.temporary }
func (f fault) Uncertain() bool { return f.uncertain }

func TestASideEffectRunsOnlyAfterItsIntentIsCommitted(t *testing.T) {
	var runs coretest.Runs
	turn := coretest.NewTurn(t, "")
	pay := runs.Tool("pay", tools.SideEffect, func(_ context.Context, call tools.Call) (string, error) {
		wantEnd(t, turn.Journal.Call(call.Path), journal.Intended, "")
		return "paid", nil
	})
	turn.Journal.CrashAt = 1
	if _, err := invoke(t, turn, pay, "{}"); !tools.Halts(err) {
		t.Errorf("without a journal, the error is %v", err)
	}
	runs.Want(t)

	turn.Journal.Restart()
	mustInvoke(t, turn, pay, "{}")
	wantEnd(t, turn.Journal.Call("1"), journal.Done, "")
	runs.Want(t, "pay")
}

func TestOnlyAReadRunsWithoutTheLease(t *testing.T) {
	for effect, mayRun := range map[tools.Effect]bool{tools.SideEffect: false, tools.Idempotent: false, tools.ReadOnly: true} {
		var runs coretest.Runs
		turn := coretest.NewTurn(t, "")
		turn.Journal.LeaseErr = errors.New("another node has the turn")
		_, err := invoke(t, turn, runs.Tool("tool", effect, nil), "{}")
		if tools.Halts(err) == mayRun || (runs.Count("tool") > 0) != mayRun {
			t.Errorf("with the effect %d, %q ran and the error is %v", effect, runs.Names(), err)
		}
	}
}

func TestAfterACrashOnlyAnIdempotentCallRunsAgain(t *testing.T) {
	for name, c := range map[string]struct {
		effect  tools.Effect
		args    string
		keys    []string
		outcome journal.Outcome
		code    string
	}{
		"side effect":     {tools.SideEffect, "{}", []string{"turn-1"}, journal.Unknown, "outcome_unknown"},
		"idempotent":      {tools.Idempotent, "{}", []string{"turn-1", "turn-1"}, journal.Done, ""},
		"other arguments": {tools.Idempotent, `{"to":"Bob"}`, []string{"turn-1"}, journal.Unknown, "outcome_unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			var keys []string
			pay := new(coretest.Runs).Tool("pay", c.effect, func(_ context.Context, call tools.Call) (string, error) {
				keys = append(keys, call.Key())
				return "paid", nil
			})
			turn := coretest.NewTurn(t, "")
			turn.Journal.CrashAt = 2 // That is the result, after the intent.
			if _, err := invoke(t, turn, pay, "{}"); !errors.Is(err, coretest.ErrCrashed) {
				t.Fatal(err)
			}
			turn.Journal.Restart()
			wantEnd(t, mustInvoke(t, turn, pay, c.args), c.outcome, c.code)
			if !slices.Equal(keys, c.keys) {
				t.Errorf("it ran with the keys %q, want %q", keys, c.keys)
			}
		})
	}
}

func TestErrorsDecideRetriesAndOutcomes(t *testing.T) {
	busy := fault{code: "busy", temporary: true}
	lost := fault{code: "network", temporary: true, uncertain: true}
	final := tools.Fail("no_such_order", "There is none.")
	for name, c := range map[string]struct {
		effect tools.Effect
		// attempts holds the error of each attempt that is to be made.
		attempts []error
		outcome  journal.Outcome
		code     string
	}{
		"a read is retried":                          {tools.ReadOnly, []error{busy, lost, nil}, journal.Done, ""},
		"but no more than it may":                    {tools.ReadOnly, []error{busy, busy, lost}, journal.Failed, "network"},
		"and not after a final error":                {tools.ReadOnly, []error{final}, journal.Failed, "no_such_order"},
		"a side effect is never retried":             {tools.SideEffect, []error{busy}, journal.Failed, "busy"},
		"an uncertain side effect is unknown":        {tools.SideEffect, []error{lost}, journal.Unknown, "outcome_unknown"},
		"as is one with an unclassified error":       {tools.SideEffect, []error{errors.New("oops")}, journal.Unknown, "outcome_unknown"},
		"success settles an earlier doubt":           {tools.Idempotent, []error{lost, nil}, journal.Done, ""},
		"a failure leaves an earlier doubt as it is": {tools.Idempotent, []error{lost, final}, journal.Unknown, "outcome_unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			var runs coretest.Runs
			tool := runs.Tool("tool", c.effect, func(context.Context, tools.Call) (string, error) {
				return "fine", c.attempts[min(runs.Count("tool"), len(c.attempts))-1]
			})
			tool.Retry = config.Retry{Tries: 3}
			wantEnd(t, mustInvoke(t, coretest.NewTurn(t, ""), tool, "{}"), c.outcome, c.code)
			runs.Want(t, slices.Repeat([]string{"tool"}, len(c.attempts))...)
		})
	}
}

func TestATimeoutFailsAReadAndLeavesASideEffectUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := new(coretest.Runs).Tool("slow", tools.ReadOnly, func(ctx context.Context, _ tools.Call) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		slow.Timeout = time.Minute
		wantEnd(t, mustInvoke(t, coretest.NewTurn(t, ""), slow, "{}"), journal.Failed, "timeout")
		slow.Effect = tools.SideEffect
		wantEnd(t, mustInvoke(t, coretest.NewTurn(t, ""), slow, "{}"), journal.Unknown, "outcome_unknown")
	})
}

func TestTheJournalRecordsWhetherACallWasTurnedAway(t *testing.T) {
	for f, want := range map[fault]bool{
		{code: "network"}:                  true,
		{code: "http_status", status: 429}: true,
		{code: "http_status", status: 500}: false,
		{code: "redirect"}:                 false,
	} {
		pay := new(coretest.Runs).Tool("pay", tools.SideEffect, coretest.Returns("", fmt.Errorf("pay: %w", f)))
		call := mustInvoke(t, coretest.NewTurn(t, ""), pay, "{}")
		if call.Failure.TurnedAway != want {
			t.Errorf("after %#v, the failure is %+v", f, call.Failure)
		}
	}
}

func TestAToolThatFailsTheTurnDoesSoInEveryRunAndNamesItsCall(t *testing.T) {
	type failedCall interface {
		error
		CallPath() journal.Path
	}
	var runs coretest.Runs
	check := runs.Tool("check", tools.ReadOnly, coretest.Returns("", fault{code: "down"}))
	check.FailsTurn = true
	turn := coretest.NewTurn(t, "")
	for range 2 {
		_, err := invoke(t, turn, check, "{}")
		failed, named := errors.AsType[failedCall](err)
		if !tools.Halts(err) || !named || failed.CallPath() != "1" {
			t.Errorf("the error is %v", err)
		}
		turn.Journal.Restart()
	}
	runs.Want(t, "check")
}

func TestArgumentsAreCheckedAndCompletedBeforeAToolRuns(t *testing.T) {
	var runs coretest.Runs
	order := runs.Tool("order", tools.SideEffect, func(_ context.Context, call tools.Call) (string, error) {
		return schema.Encode(call.Args), nil
	})
	order.Params = schema.New(json.RawMessage(`{"type":"object","required":["item"],
		"properties":{"item":{"type":"string"},"count":{"type":"integer","default":1}}}`))
	for _, args := range []string{`{}`, `{"item":"tea","count":"many"}`, `["tea"]`, `{"item":`} {
		wantEnd(t, mustInvoke(t, coretest.NewTurn(t, ""), order, args), journal.Refused, "invalid_arguments")
	}
	runs.Want(t)
	call := mustInvoke(t, coretest.NewTurn(t, ""), order, `{"item":"tea"}`)
	if call.Result != `{"count":1,"item":"tea"}` {
		t.Errorf("the tool was given %s", call.Result)
	}
}

func TestACallWaitsForItsApproval(t *testing.T) {
	const rule = `tools: {pay: {type: http, description: Pay., method: POST, url: "https://shop.example/pay", approval: true}}`
	for name, c := range map[string]struct {
		approve bool
		args    string
		ran     []string
		outcome journal.Outcome
		code    string
	}{
		"approved":                      {true, "{}", []string{"pay"}, journal.Done, ""},
		"denied":                        {false, "{}", nil, journal.Refused, "denied"},
		"approved with other arguments": {true, `{"to":"Bob"}`, nil, journal.Refused, "tool_changed"},
	} {
		t.Run(name, func(t *testing.T) {
			var runs coretest.Runs
			pay := runs.Tool("pay", tools.SideEffect, nil)
			turn := coretest.NewTurn(t, rule)
			if _, err := invoke(t, turn, pay, "{}"); !errors.Is(err, tools.ErrWaiting) {
				t.Fatal(err)
			}
			runs.Want(t)
			if err := turn.Decide(c.approve); err != nil {
				t.Fatal(err)
			}
			wantEnd(t, mustInvoke(t, turn, pay, c.args), c.outcome, c.code)
			runs.Want(t, c.ran...)
		})
	}
}
