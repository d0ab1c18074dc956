package toolkind

import (
	"context"
	"log/slog"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/code"
	"github.com/spool-bot/spool/internal/kind"
)

// Code is the type of tool that runs the config's JavaScript or TypeScript.
func Code() kind.Tool {
	// All probes share a runner, which limits how many engines run at once.
	runner := code.NewRunner(slog.New(slog.DiscardHandler))
	probe := func(ctx context.Context, _ *config.Config, entry *config.Tool, r kind.Report) {
		probeCode(ctx, runner, entry, r)
	}
	return kind.Tool{Type: config.StandardTypes().Tool("code"), New: newCode, Probe: probe}
}

func newCode(env kind.ToolEnv, entry *config.Tool) tools.Source {
	runner := kind.Shared(env.Lifetime, nil, func() (*code.Runner, kind.Service) { return code.NewRunner(env.Log), nil })
	env.Lifetime.Serve(func(ctx context.Context) {
		if err := runner.Check(ctx, entry); err != nil && ctx.Err() == nil {
			env.Log.Error("a code tool cannot run", "tool", entry.Name, "err", err)
		}
	})
	return runner.Tool(entry)
}

func probeCode(ctx context.Context, runner *code.Runner, entry *config.Tool, r kind.Report) {
	if err := runner.Check(ctx, entry); err != nil {
		r.Fail(err.Error(), "correct the code, or if the engine did not start, raise the tool's limits")
		return
	}
	r.OK("the engine takes the code")
}
