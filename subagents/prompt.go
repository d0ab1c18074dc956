package subagents

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core"
	"github.com/spool-bot/spool/core/tools"
)

// Prompted returns an agent that is asked by a template over its arguments, in place of the plain task.
func Prompted(prompt *config.Template, agent core.Answerer) core.Answerer {
	return prompted{prompt, agent}
}

type prompted struct {
	prompt *config.Template
	agent  core.Answerer
}

func (p prompted) Run(ctx context.Context, in core.Input) (core.Output, error) {
	seen := vars(in)
	text, err := p.prompt.Text(seen)
	if err != nil {
		return core.Output{}, core.Fail("my prompt template does not fit the request", err)
	}
	in.Args, in.ChatInput = seen.Args, in.Scope.Config.Scrub(text)
	return p.agent.Run(ctx, in)
}

// vars returns what an agent's templates see. A channel's agent has the message as its task.
func vars(in core.Input) config.Vars {
	if in.Args == nil {
		in.Args = map[string]any{"task": in.ChatInput}
	}
	return tools.Call{Scope: in.Scope, Args: in.Args}.Vars()
}
