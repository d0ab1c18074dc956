// Package subagents makes agents callable as tools. A sub-agent runs inside
// its parent's turn, so it has the asker's identity, roles, budget and stop.
package subagents

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
)

const taskProperty = `"task":{"type":"string","minLength":1,"description":"The whole task, with every detail that it needs: the agent sees nothing else."}`

// report is what the parent is told.
type report struct {
	Output     json.RawMessage `json:"output"`
	Cut        bool            `json:"cut_off,omitempty"`
	ToolsUsed  []string        `json:"tools_used"`
	Iterations int             `json:"iterations"`
}

// Tool returns an agent as a tool of its own name, which takes a task.
func Tool(cfg *config.Agent, agent *core.Agent) *tools.Tool {
	params := json.RawMessage(`{"type":"object","properties":{` + taskProperty + `},"required":["task"]}`)
	return &tools.Tool{
		Tool:   model.Tool{Name: cfg.Name, Description: cfg.Description, Schema: params},
		Params: schema.New(params), Effect: tools.Nested, Roles: cfg.Roles, Rule: cfg.Name,
		Timeout: cfg.Timeout, FailsTurn: cfg.OnError == "fail", Fingerprint: "agent",
		Run: func(ctx context.Context, call tools.Call) (tools.Result, error) {
			return run(ctx, cfg.Name, agent, call)
		},
	}
}

func run(ctx context.Context, name string, agent *core.Agent, call tools.Call) (tools.Result, error) {
	task, _ := call.Args["task"].(string)
	out, err := agent.Run(ctx, core.Input{ChatInput: task, ThreadID: call.Address.ThreadID(), Scope: call.Within(name), Path: call.Path})

	// What the sub-agent says rests on what its tools gave, so it is as restricted as they are.
	var result tools.Result
	used := []string{}
	for _, m := range out.Messages {
		for _, roles := range m.Needs {
			if !slices.ContainsFunc(result.Needs, func(known []string) bool { return slices.Equal(known, roles) }) {
				result.Needs = append(result.Needs, roles)
			}
		}
		for _, c := range m.Calls {
			if !slices.Contains(used, c.Name) {
				used = append(used, c.Name)
			}
		}
	}
	if tools.Halts(err) {
		return result, err
	} else if err != nil {
		return result, tools.Fail("subagent_failed", explain(ctx, err, used))
	}
	output := out.Text
	if agent.Structure == nil {
		output = schema.Encode(output)
	}
	result.Text = schema.Encode(report{json.RawMessage(output), out.Cut, used, out.Iterations})
	return result, nil
}

// explain words a failure for the parent. A provider's own words stay out of the thread's history.
func explain(ctx context.Context, err error, used []string) string {
	text := "The sub-agent did not finish: " + core.Reason(err)
	if ctx.Err() != nil {
		text = "The sub-agent did not finish in time"
	}
	if len(used) > 0 {
		text += ". It had already called " + strings.Join(used, ", ") + ", which may have taken effect"
	}
	return text + "."
}
