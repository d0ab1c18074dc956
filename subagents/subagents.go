// Package subagents makes agents callable as tools, in the foreground and as
// background jobs, and holds the specialists, which answer without a loop.
// A sub-agent runs inside its parent's turn, so it has the asker's identity, roles, budget and stop.
package subagents

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/label"
)

const taskProperty = `"task":{"type":"string","minLength":1,"description":"The whole task, with every detail that it needs: the agent sees nothing else."}`

// report is what the parent is told.
type report struct {
	Output     json.RawMessage `json:"output"`
	Cut        bool            `json:"cut_off,omitempty"`
	ToolsUsed  []string        `json:"tools_used"`
	Iterations int             `json:"iterations"`
}

// Tool returns an agent as a tool of its own name, which takes its params or else a task.
func Tool(cfg *config.Agent, agent core.Answerer) *tools.Tool {
	params := cfg.Schema
	if params == nil {
		params = json.RawMessage(`{"type":"object","properties":{` + taskProperty + `},"required":["task"]}`)
	}
	return &tools.Tool{
		Tool:   model.Tool{Name: cfg.Name, Description: cfg.Description, Schema: params},
		Params: schema.New(params), Effect: tools.Nested, Roles: cfg.Roles, Rule: cfg.Name,
		Timeout: cfg.Timeout, Retry: cfg.Retry, FailsTurn: cfg.OnError == "fail", Fingerprint: "agent",
		Run: func(ctx context.Context, call tools.Call) (tools.Result, error) { return run(ctx, cfg, agent, call) },
	}
}

// Copy returns the tool for [config.Self]. The agent is already running for
// this asker, so its copy needs no role and no approval.
func Copy(cfg *config.Agent, agent core.Answerer) *tools.Tool {
	return Tool(&config.Agent{
		Name: config.Self, Description: "A fresh copy of you, without this conversation.", Timeout: cfg.Timeout, Retry: cfg.Retry,
	}, agent)
}

func run(ctx context.Context, cfg *config.Agent, agent core.Answerer, call tools.Call) (tools.Result, error) {
	if len(call.Lineage) >= config.MaxNesting {
		// The config is checked for this, but a copy adds a level to any chain.
		return tools.Result{}, tools.Fail("too_deep", "Sub-agents cannot be nested any deeper. Do the task yourself.")
	}
	in := core.Input{ThreadID: call.Address.ThreadID(), Scope: call.Within(cfg.Name), Path: call.Path, Args: call.Args}
	in.ChatInput, _ = call.Args["task"].(string)
	if cfg.Schema != nil {
		in.ChatInput = schema.Encode(call.Args)
	}
	out, err := agent.Run(ctx, in)

	used, reason, result := toolsUsed(out), core.Reason(err), tools.Result{Needs: out.Needs}
	if cfg.AnswersWithoutText() {
		// Its caller is told nothing that the model has worded, so no untrusted text gets through.
		used, result.Needs = offeredToolsUsed(call, out.Iterations), label.OnlyRoles(out.Needs)
		if label.FirstSource(out.Needs) != "" {
			reason = "it gave no valid answer"
		}
	}
	if tools.Halts(err) {
		return result, err
	} else if err != nil {
		return result, explain(ctx, err, reason, used)
	}
	output := out.Text
	if !out.JSON {
		output = schema.Encode(output)
	}
	result.Text = schema.Encode(report{json.RawMessage(output), out.Cut, used, out.Iterations})
	return result, nil
}

// unfinished is a sub-agent's failure. Another try is always safe: it goes on from the sub-agent's journal.
type unfinished struct {
	message string
	cause   error
}

func (u unfinished) Error() string { return u.message }
func (u unfinished) Unwrap() error { return u.cause }
func (unfinished) Code() string    { return "subagent_failed" }
func (unfinished) Temporary() bool { return true }
func (unfinished) Uncertain() bool { return false }

// explain words a failure for the parent. A provider's own words stay out of the thread's history.
func explain(ctx context.Context, err error, reason string, used []string) tools.Failure {
	text := "The sub-agent did not finish: " + reason
	if ctx.Err() != nil {
		text = "The sub-agent did not finish in time"
	}
	if len(used) > 0 {
		text += ". It had already called " + strings.Join(used, ", ") + ", which may have taken effect"
	}
	return unfinished{message: text + ".", cause: err}
}
