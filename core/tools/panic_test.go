package tools_test

import (
	"context"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/coretest"
)

func TestAPanicCostsItsCallAndLeavesASideEffectUnknown(t *testing.T) {
	var runs coretest.Runs
	broken := func(context.Context, tools.Call) (string, error) { panic("on purpose") }
	sound := func(context.Context, tools.Call) (string, error) { return "fine", nil }
	set := tools.Set{runs.Tool("read", tools.ReadOnly, broken), runs.Tool("sound", tools.ReadOnly, sound), runs.Tool("write", tools.SideEffect, broken)}
	scope := coretest.NewTurn(t, "").Scope()
	_, err := set.Run(t.Context(), scope, replyStep(set, "read", "sound", "write"))
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[journal.Path]journal.Outcome{"1.1": journal.Failed, "1.2": journal.Done, "1.3": journal.Unknown} {
		step, _ := scope.Journal.Step(path)
		if step.Call == nil || step.Call.Outcome != want {
			t.Errorf("call %s is %+v, want %s", path, step.Call, want)
		}
	}
}

func TestAPanicAroundAParallelCallEndsOnlyTheTurn(t *testing.T) {
	var runs coretest.Runs
	tool := runs.Tool("read", tools.ReadOnly, func(context.Context, tools.Call) (string, error) { return "fine", nil })
	tool.Dispatch = func(map[string]any) *tools.Tool { panic("on purpose") }
	set := tools.Set{tool}
	_, err := set.Run(t.Context(), coretest.NewTurn(t, "").Scope(), replyStep(set, "read", "read"))
	if !tools.Halts(err) || !strings.Contains(err.Error(), "panicked: on purpose") {
		t.Errorf("got %v, want an error that ends the turn and names the panic", err)
	}
}
