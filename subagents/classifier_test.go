package subagents

import (
	"context"
	"errors"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/tools"
)

var errLost = errors.New("another node has the turn")

// dispossessed is a turn whose node loses its lease just after a commit. It asks for no approval and shows nothing.
type dispossessed struct {
	chat.Progress
	steps map[journal.Path]journal.Step
}

func (d dispossessed) Step(path journal.Path) (journal.Step, bool) {
	step, found := d.steps[path]
	return step, found
}

func (d dispossessed) Commit(_ context.Context, step journal.Step) error {
	d.Note(step)
	return nil
}

func (d dispossessed) Note(step journal.Step)     { d.steps[step.Path] = step }
func (dispossessed) Leased(context.Context) error { return errLost }
func (dispossessed) Activity(string)              {}

func (dispossessed) Approval(journal.Path, *tools.Tool, string, *config.Approval) *chat.Approval {
	return nil
}

func TestARoutedAgentStartsNoSideEffectWithoutTheLease(t *testing.T) {
	refund := tools.Builtin("refund", "Refund.", `{"type":"object"}`, func(context.Context, tools.Call) (tools.Result, error) {
		return tools.Result{}, nil
	})
	refund.Effect = tools.SideEffect
	for _, roles := range [][]string{nil, {"finance"}} {
		turn := dispossessed{steps: map[journal.Path]journal.Step{}}
		scope := routed(&tools.Scope{Config: &config.Config{}, Journal: turn, Approver: turn, Progress: turn}, &config.Agent{Name: "billing", Roles: roles})
		if call, err := (tools.Set{refund}).Invoke(t.Context(), scope, "1.1", "refund", "{}"); !errors.Is(err, errLost) {
			t.Errorf("with the roles %v, the call is %q and the error %v", roles, call.Outcome, err)
		}
	}
}
