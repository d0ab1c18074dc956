package subagents

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
)

type delegation struct {
	agents []*tools.Tool
	params *schema.Schema
}

// Delegation returns the source of delegate_subagent, which reaches agents
// made by [Tool]. Each asker is shown only those that they may use.
func Delegation(agents []*tools.Tool) tools.Source {
	return &delegation{agents, schema.New(delegateParams(""))}
}

func delegateParams(enum string) json.RawMessage {
	return json.RawMessage(`{"type":"object","properties":{"agent":{"type":"string"` + enum + `},` + taskProperty + `},"required":["agent","task"]}`)
}

func (d *delegation) Offer(_ context.Context, scope *tools.Scope) []*tools.Tool {
	description := "Hand a task to one of these agents, and get its result:"
	var names []string
	for _, agent := range d.agents {
		if scope.Asker.May(agent.Roles) && len(scope.Lineage) < config.MaxNesting {
			names = append(names, agent.Name)
			description += "\n- " + agent.Name + ": " + agent.Description
		}
	}
	if names == nil {
		return nil
	}
	return []*tools.Tool{{
		Tool:   model.Tool{Name: "delegate_subagent", Description: description, Schema: delegateParams(`,"enum":` + schema.Encode(names))},
		Params: d.params, Effect: tools.Nested, Dispatch: d.dispatch,
	}}
}

func (d *delegation) dispatch(args map[string]any) *tools.Tool {
	if i := slices.IndexFunc(d.agents, func(t *tools.Tool) bool { return t.Name == args["agent"] }); i >= 0 {
		return d.agents[i]
	}
	return nil
}
