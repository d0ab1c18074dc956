package tools_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/coretest"
)

// replyStep returns the step "1", in which a model that was offered a set makes these calls.
func replyStep(set tools.Set, calls ...string) journal.Step {
	reply := coretest.Call(calls...)
	return journal.Step{Path: "1", Reply: &reply, Tools: set.Fingerprints(reply.Message.Calls)}
}

// runInWaves runs a reply's calls, none of which ends before all have begun that can.
// It returns how many ran together each time, and the results. It needs a synctest bubble.
func runInWaves(t *testing.T, calls ...string) (waves []int, results []string) {
	var runs coretest.Runs
	release := make(chan struct{})
	held := func(_ context.Context, call tools.Call) (string, error) {
		<-release
		return string(call.Path), nil
	}
	alone := runs.Tool("alone", tools.Nested, held)
	alone.Alone = true
	set := tools.Set{runs.Tool("read", tools.ReadOnly, held), runs.Tool("write", tools.SideEffect, held), runs.Tool("put", tools.Idempotent, held), alone}
	scope := coretest.NewTurn(t, "").Scope()
	go func() {
		messages, err := set.Run(t.Context(), scope, replyStep(set, calls...))
		if err != nil {
			t.Error(err)
		}
		for _, m := range messages {
			results = append(results, m.Text)
		}
	}()
	for ended := 0; ended < len(calls); {
		synctest.Wait()
		wave := len(runs.Names()) - ended
		if wave == 0 {
			t.Fatalf("only %q ran", runs.Names())
		}
		// Those that begin during the release must wait for the next one.
		this := release
		release = make(chan struct{})
		close(this)
		waves = append(waves, wave)
		ended += wave
	}
	synctest.Wait()
	return waves, results
}

func TestReadsRunSideBySideAndEverythingElseAloneInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waves, results := runInWaves(t, "read", "read", "write", "put", "read", "read", "read", "alone", "read")
		if !slices.Equal(waves, []int{2, 1, 1, 3, 1, 1}) {
			t.Errorf("the calls ran in groups of %v", waves)
		}
		if len(results) != 9 || !slices.IsSorted(results) {
			t.Errorf("the results are %q", results)
		}
	})
}

func TestAtMostEightCallsRunAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waves, _ := runInWaves(t, slices.Repeat([]string{"read"}, 11)...)
		if !slices.Equal(waves, []int{8, 3}) {
			t.Errorf("the calls ran in groups of %v", waves)
		}
	})
}

func TestACallDoesNotRunUnlessItsToolIsTheOneThatWasOffered(t *testing.T) {
	var runs coretest.Runs
	pay, mail := runs.Tool("pay", tools.SideEffect, nil), runs.Tool("mail", tools.SideEffect, nil)
	step := replyStep(tools.Set{pay, mail, runs.Tool("gone", tools.SideEffect, nil)}, "pay", "gone", "invented", "mail")
	pay.Fingerprint = "another address"
	turn := coretest.NewTurn(t, "")
	if _, err := (tools.Set{pay, mail}).Run(t.Context(), turn.Scope(), step); err != nil {
		t.Fatal(err)
	}
	wantEnd(t, turn.Journal.Call("1.1"), journal.Refused, "tool_changed")
	wantEnd(t, turn.Journal.Call("1.2"), journal.Refused, "tool_changed")
	wantEnd(t, turn.Journal.Call("1.3"), journal.Refused, "unknown_tool")
	runs.Want(t, "mail")
}
