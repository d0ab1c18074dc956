package subagents

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
)

const modeProperty = `,"mode":{"type":"string","enum":["foreground","background"],"description":"background returns a receipt at once, for work that takes long."}`

type delegation struct {
	agents []*tools.Tool
	jobs   *Jobs
	params *schema.Schema
}

// Delegation returns the source of delegate_subagent, which reaches agents made by
// [Tool]. Each asker is shown only those that they may use. Jobs is nil without a background mode.
func Delegation(agents []*tools.Tool, jobs *Jobs) tools.Source {
	return &delegation{agents, jobs, schema.New(delegateParams("", modeProperty))}
}

func delegateParams(enum, mode string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{"agent":{"type":"string"` + enum + `},` + taskProperty + mode + `},"required":["agent","task"]}`)
}

func (d *delegation) Offer(_ context.Context, scope *tools.Scope) []*tools.Tool {
	lines := []string{"Hand a task to one of these agents, and get its result:"}
	var names []string
	for _, agent := range d.agents {
		if scope.Asker.May(agent.Roles) {
			names = append(names, agent.Name)
			lines = append(lines, "- "+agent.Name+": "+agent.Description)
		}
	}
	if names == nil || len(scope.Lineage) >= config.MaxNesting {
		return nil
	}
	var mode string
	if d.jobs != nil && !scope.Scheduled {
		mode = modeProperty
	}
	return []*tools.Tool{{
		Tool:   model.Tool{Name: "delegate_subagent", Description: strings.Join(lines, "\n"), Schema: delegateParams(`,"enum":`+schema.Encode(names), mode)},
		Params: d.params, Effect: tools.Nested, Dispatch: d.dispatch,
	}}
}

// dispatch runs the agent in the foreground where there is no background, whatever the mode.
func (d *delegation) dispatch(args map[string]any) *tools.Tool {
	i := slices.IndexFunc(d.agents, func(t *tools.Tool) bool { return t.Name == args["agent"] })
	switch {
	case i < 0:
		return nil
	case args["mode"] == "background" && d.jobs != nil:
		return d.jobs.starter(d.agents[i])
	}
	return d.agents[i]
}
