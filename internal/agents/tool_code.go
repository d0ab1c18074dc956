package agents

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/code"
)

func (b *Builder) code(cfg *config.Tool) tools.Source {
	runner := shared(b, nil, func() (*code.Runner, Service) { return code.NewRunner(b.Log), nil })
	b.Services = append(b.Services, func(ctx context.Context) {
		if err := runner.Check(ctx, cfg); err != nil && ctx.Err() == nil {
			b.Log.Error("a code tool cannot run", "tool", cfg.Name, "err", err)
		}
	})
	return runner.Tool(cfg)
}
