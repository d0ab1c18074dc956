package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
)

// maxArgs is the most bytes of arguments in one call.
const maxArgs = 256 << 10

// invocation takes one call from the model's words to a committed result.
type invocation struct {
	Call
	asked model.Call
	tool  *Tool  // as offered now, or nil
	print string // the tool's fingerprint when the model asked
	began time.Time
}

func (v *invocation) run(ctx context.Context) error {
	step, started := v.Journal.Step(v.Path)
	refusal := v.prepare()
	if started && step.Call.Outcome != journal.Intended {
		return v.verdict(step.Call)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	v.began = time.Now()
	if started {
		v.began = step.Began
		if refusal != nil || v.tool.Effect == SideEffect {
			call := *step.Call
			call.Outcome, call.Result = journal.Unknown, unknownOutcome("it was interrupted")
			return v.finish(ctx, call)
		}
		return v.execute(ctx, true)
	}

	if refusal == nil {
		var waiting bool
		if refusal, waiting = v.approve(); waiting {
			return ErrWaiting
		}
	}
	if refusal == nil && v.tool.Effect.changes() {
		intent := v.record(journal.Intended, "")
		if err := v.Journal.Commit(ctx, journal.Step{Path: v.Path, Began: v.began, Call: &intent}); err != nil {
			return Halt(err)
		}
		if ctx.Err() != nil {
			refusal = Fail("cancelled", "The call was interrupted before it ran.")
		}
	}
	if refusal != nil {
		return v.finish(ctx, v.record(journal.Refused, report(refusal.Code(), refusal.Error())))
	}
	return v.execute(ctx, false)
}

// prepare settles the tool and the arguments, or says why the call cannot run.
func (v *invocation) prepare() Failure {
	switch {
	case v.print == "":
		return Fail("unknown_tool", fmt.Sprintf("There is no tool named %.80q.", v.asked.Name))
	case v.print != v.tool.fingerprint():
		return changed
	case len(v.asked.Args) > maxArgs:
		return Fail("invalid_arguments", fmt.Sprintf("The arguments are over the limit of %d bytes.", maxArgs))
	}
	value, err := schema.Decode(v.asked.Args)
	args, isObject := value.(map[string]any)
	if err == nil && !isObject {
		err = errors.New("the arguments must be a JSON object")
	}
	if err == nil {
		v.tool.Params.Complete(args)
		err = v.tool.Params.Check(args)
	}
	if err != nil {
		return Fail("invalid_arguments", err.Error())
	}
	v.Args, v.asked.Args = args, schema.Encode(args)
	if v.tool.Dispatch != nil {
		target := v.tool.Dispatch(args)
		if target == nil || !v.Asker.May(target.Roles) {
			return Fail("invalid_arguments", "Choose one of those that the description of "+v.tool.Name+" lists.")
		}
		v.tool, v.asked.Name = target, target.Name
	}
	return nil
}

var changed = Fail("tool_changed", "The tool was changed or withdrawn after this call was made, so the call did not run.")

// approve returns no refusal for a call that needs no approval, or has it.
// An approval that was opened holds even if the config no longer asks for one.
func (v *invocation) approve() (refusal Failure, waiting bool) {
	rule := v.Config.ApprovalOf(v.tool.Rule)
	if rule != nil && rule.When != nil {
		// A condition that cannot be evaluated asks a person.
		if needed, err := rule.When.Bool(v.Vars()); err == nil && !needed {
			rule = nil
		}
	}
	a := v.Approver.Approval(v.Path, v.tool, v.asked.Args, rule)
	switch {
	case a == nil:
		return nil, false
	case a.Tool != v.tool.Name || a.Args != v.asked.Args:
		return changed, false
	case a.State == chat.ApprovalGranted:
		return nil, false
	case a.State == chat.ApprovalDenied:
		vote := a.Deciders()[0]
		message := vote.By.Label() + " denied this call, and it did not run. Do not try it again unless asked to."
		if vote.Reason != "" {
			message += " Their reason: " + vote.Reason
		}
		return Fail("denied", message), false
	case a.State == chat.ApprovalOpen:
		return nil, true
	}
	return Fail("approval_expired", "Nobody decided in time, so the call did not run."), false
}

// execute runs the tool. If the turn is interrupted meanwhile, the journal
// stays as it is, and whoever reads it next decides. Doubt says that an earlier attempt may have taken effect.
func (v *invocation) execute(ctx context.Context, doubt bool) error {
	defer v.show(v.tool.Name)()
	for try := 1; ; try++ {
		result, err := v.attempt(ctx)
		switch {
		case err == nil:
			return v.finish(ctx, v.result(journal.Done, result.Text, result.Needs))
		case Halts(err):
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		f, classified := errors.AsType[Failure](err)
		if !classified {
			f = Fail("failed", err.Error())
		}
		doubt = doubt || !classified || f.Uncertain()
		if v.tool.Effect == SideEffect || !f.Temporary() || try >= v.tool.Retry.Tries {
			if doubt && v.tool.Effect.changes() {
				return v.finish(ctx, v.result(journal.Unknown, unknownOutcome(f.Error()), result.Needs))
			}
			return v.finish(ctx, v.result(journal.Failed, report(f.Code(), f.Error()), result.Needs))
		}
		select {
		case <-time.After(v.tool.Retry.Wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (v *invocation) attempt(ctx context.Context) (Result, error) {
	if v.tool.Timeout == 0 {
		return v.tool.Run(ctx, v.Call)
	}
	late := failure{"timeout", fmt.Sprintf("no result within %v", v.tool.Timeout), true}
	ctx, cancel := context.WithTimeoutCause(ctx, v.tool.Timeout, late)
	defer cancel()
	result, err := v.tool.Run(ctx, v.Call)
	if err != nil && !Halts(err) && ctx.Err() != nil {
		// A tool that knows it never began is believed.
		if f, ok := errors.AsType[Failure](err); !ok || f.Uncertain() {
			err = late
		}
	}
	return result, err
}

func unknownOutcome(why string) string {
	return report("outcome_unknown", "The outcome is unknown: "+why+". The call may have taken effect, so do not repeat it. The user has been told.")
}

func (v *invocation) record(outcome journal.Outcome, result string) journal.Call {
	return journal.Call{
		Tool: chat.Prefix(v.asked.Name, 200), Args: chat.Prefix(v.asked.Args, maxArgs),
		Effect: v.tool != nil && v.tool.Effect.changes(), Outcome: outcome, Result: result,
	}
}

// result records what a tool gave, free of secrets, within the limit, and restricted as the tool is.
func (v *invocation) result(outcome journal.Outcome, text string, needs [][]string) journal.Call {
	call := v.record(outcome, "")
	call.Result, call.Whole = cut(v.Config.Scrub(text), v.Key())
	if call.Needs = needs; len(v.tool.Roles) > 0 {
		call.Needs = append(slices.Clip(needs), v.tool.Roles)
	}
	return call
}

func (v *invocation) finish(ctx context.Context, call journal.Call) error {
	if err := v.Journal.Commit(ctx, journal.Step{Path: v.Path, Began: v.began, Ended: time.Now(), Call: &call}); err != nil {
		return Halt(err)
	}
	return v.verdict(&call)
}

// verdict returns the error with which a finished call ends the turn, if it does.
func (v *invocation) verdict(call *journal.Call) error {
	if v.tool != nil && v.tool.FailsTurn && (call.Outcome == journal.Failed || call.Outcome == journal.Unknown) {
		return Halt(turnFailure{call.Tool, call.Result})
	}
	return nil
}
