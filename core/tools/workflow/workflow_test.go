package workflow_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/workflow"
	"github.com/spool-bot/spool/internal/coretest"
)

// shopConfig declares the tools that steps may name. Their addresses are never contacted, as a shop stands in for them.
const shopConfig = `tools:
  find: {type: http, description: Find., url: "https://shop.example/find"}
  pay: {type: http, description: Pay., method: POST, url: "https://shop.example/pay", params: {item: {type: string, description: Item.}}}
  mail: {type: http, description: Mail., method: POST, url: "https://shop.example/mail"}
  ship: {type: http, description: Ship., method: POST, url: "https://shop.example/ship", approval: true}
  flow: {type: workflow, description: Flow., %s}
`

// shop is a turn with a workflow, and the tools that it calls.
type shop struct {
	*coretest.Turn
	t     *testing.T
	runs  coretest.Runs
	tools map[string]*tools.Tool
	pins  map[string]workflow.Pin
}

func newShop(t *testing.T, definition string) *shop {
	t.Helper()
	s := &shop{Turn: coretest.NewTurn(t, fmt.Sprintf(shopConfig, definition)), t: t}
	s.tools = map[string]*tools.Tool{
		"find": s.runs.Tool("find", tools.ReadOnly, coretest.Returns(`{"late":true,"items":["tea","jam"]}`, nil)),
		"mail": s.runs.Tool("mail", tools.SideEffect, nil),
		"ship": s.runs.Tool("ship", tools.SideEffect, nil),
		"pay": s.runs.Tool("pay", tools.SideEffect, func(_ context.Context, call tools.Call) (string, error) {
			if call.Args["item"] == "gold" {
				return "", tools.Fail("too_dear", "It costs too much.")
			}
			return fmt.Sprint("paid ", call.Args["item"]), nil
		}),
	}
	return s
}

func (s *shop) run() (journal.Call, error) {
	flow := workflow.New(s.Config.Tools["flow"], func(name string) tools.Source { return s.tools[name] }, s.pins)
	return tools.Set{flow}.Invoke(s.t.Context(), s.Scope(), "1", "flow", "{}")
}

// want runs the workflow, and checks its outcome and that its result holds each of the parts.
func (s *shop) want(outcome journal.Outcome, parts ...string) journal.Call {
	s.t.Helper()
	call, err := s.run()
	if err != nil || call.Outcome != outcome {
		s.t.Fatalf("the workflow is %q with %v, want %q: %s", call.Outcome, err, outcome, call.Result)
	}
	for _, part := range parts {
		if !strings.Contains(call.Result, part) {
			s.t.Errorf("the result %s lacks %s", call.Result, part)
		}
	}
	return call
}

// approve runs the workflow up to a call that needs approval, and grants that.
func (s *shop) approve() {
	s.t.Helper()
	if _, err := s.run(); !errors.Is(err, tools.ErrWaiting) {
		s.t.Fatalf("the workflow does not wait: %v", err)
	}
	if err := s.Decide(true); err != nil {
		s.t.Fatal(err)
	}
}

const refund = `steps: [
    {id: order, call: find},
    {if: not steps.order.late, fail: It came on time., else: [{call: mail}]},
    {id: paid, for_each: steps.order.items, call: pay, args: {item: "{{ item }}"}}],
    output: {refunds: "{{ steps.paid }}"}`

func TestStepsBranchLoopAndPassValuesOn(t *testing.T) {
	s := newShop(t, refund)
	s.want(journal.Done, `{"refunds":["paid tea","paid jam"]}`)
	s.runs.Want(t, "find", "mail", "pay", "pay")
}

func TestAPinStandsInForAStep(t *testing.T) {
	s := newShop(t, refund)
	s.pins = map[string]workflow.Pin{"order": {Value: map[string]any{"late": false}}}
	s.want(journal.Failed, "It came on time.")
	s.runs.Want(t)
}

func TestACrashAtAnyCommitRepeatsNoSideEffect(t *testing.T) {
	// The commits are find's result, an intent and a result for each of three side effects, and the workflow's result.
	for crashAt := 1; crashAt <= 8; crashAt++ {
		s := newShop(t, refund)
		s.Journal.CrashAt = crashAt
		if _, err := s.run(); !errors.Is(err, coretest.ErrCrashed) {
			t.Fatalf("a crash at commit %d gave %v", crashAt, err)
		}
		ran := s.runs.Names()
		s.Journal.Restart()
		switch crashAt {
		case 1:
			s.want(journal.Done, "paid jam")
			s.runs.Want(t, "find", "find", "mail", "pay", "pay")
		case 3, 5, 7: // The result of a side effect was lost, so the workflow goes no further.
			s.want(journal.Failed, "outcome_unknown", "(outcome unknown)")
			s.runs.Want(t, ran...)
		default:
			s.want(journal.Done, "paid tea", "paid jam")
			s.runs.Want(t, "find", "mail", "pay", "pay")
		}
	}
}

func TestAFailureNamesItsStepAndWhatWasAlreadyDone(t *testing.T) {
	s := newShop(t, `steps: [{call: find}, {call: mail}, {id: buy, call: pay, args: {item: gold}}, {call: ship}]`)
	call := s.want(journal.Failed, "The step buy failed: It costs too much.", "are not undone: mail.")
	if call.Failure.Code != "too_dear" {
		t.Errorf("the failure is %+v", call.Failure)
	}
	s.runs.Want(t, "find", "mail", "pay")
}

func TestAnErrorBranchHandlesOnlyWhatItMatches(t *testing.T) {
	const steps = `steps: [{id: buy, call: pay, args: {item: gold}, on_error: [{if: 'error.code == "%s"', value: "skipped {{ error.step }}"}]}]`
	newShop(t, fmt.Sprintf(steps, "too_dear")).want(journal.Done, "skipped buy")
	newShop(t, fmt.Sprintf(steps, "denied")).want(journal.Failed, "too_dear")
}

func TestAWorkflowGoesOnFromAnApproval(t *testing.T) {
	s := newShop(t, `steps: [{call: mail}, {call: ship}]`)
	s.approve()
	s.runs.Want(t, "mail")
	s.want(journal.Done, "ship done")
	s.runs.Want(t, "mail", "ship")
}

func TestAnApprovedStepDoesNotRunIfItsToolHasChanged(t *testing.T) {
	s := newShop(t, `steps: [{call: ship}]`)
	s.approve()
	s.tools["ship"].Fingerprint = "another address"
	s.want(journal.Failed, "tool_changed")
	s.runs.Want(t)
}

func TestARerunThatTakesAnotherWayIsStopped(t *testing.T) {
	for _, steps := range []string{
		`steps: [{if: '"staff" in user.roles', call: mail}, {call: ship, on_error: [{value: handled}]}]`,
		`steps: [{call: mail}, {if: '"staff" in user.roles', call: ship}]`,
	} {
		s := newShop(t, steps)
		s.Asker.Roles = []string{"staff"}
		s.approve()
		s.Asker.Roles = nil
		s.want(journal.Failed, "tool_changed")
		s.runs.Want(t, "mail")
	}
}

func TestAStepNeedsItsToolsRolesAndPassesThemToTheResult(t *testing.T) {
	const steps = `steps: [{call: find}, {call: find}, {value: nothing secret}]`
	stranger, staff := newShop(t, steps), newShop(t, steps)
	stranger.tools["find"].Roles = []string{"staff"}
	stranger.want(journal.Failed, "forbidden")
	stranger.runs.Want(t)

	staff.tools["find"].Roles = []string{"staff"}
	staff.Asker.Roles = []string{"staff"}
	call := staff.want(journal.Done)
	if !reflect.DeepEqual(call.Needs, [][]string{{"staff"}}) {
		t.Errorf("the result needs %q", call.Needs)
	}
}

func TestLoopsHaveLimits(t *testing.T) {
	for steps, want := range map[string]string{
		`steps: [{for_each: 1..1001, call: mail}]`:                                                         "at most 1000 items",
		`steps: [{for_each: 1..200, steps: [{for_each: 1..200, value: x}], on_error: [{value: handled}]}]`: "at most 10000 steps",
	} {
		s := newShop(t, steps)
		s.want(journal.Failed, "too_large", want)
		s.runs.Want(t)
	}
}
