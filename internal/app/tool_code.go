package app

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/code"
)

func (b *toolbox) code(cfg *config.Tool) tools.Source {
	runner := keep(b, nil, func() (*code.Runner, service) { return code.NewRunner(b.log), nil })
	b.services = append(b.services, func(ctx context.Context) {
		if err := runner.Check(ctx, cfg); err != nil && ctx.Err() == nil {
			b.log.Error("a code tool cannot run", "tool", cfg.Name, "err", err)
		}
	})
	return runner.Tool(cfg)
}
