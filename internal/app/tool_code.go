package app

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/code"
)

func (b *toolbox) code(cfg *config.Tool) tools.Source {
	if b.codeRunner == nil {
		b.codeRunner = code.NewRunner(b.log)
	}
	b.services = append(b.services, func(ctx context.Context) {
		if err := b.codeRunner.Check(ctx, cfg); err != nil && ctx.Err() == nil {
			b.log.Error("a code tool cannot run", "tool", cfg.Name, "err", err)
		}
	})
	return b.codeRunner.Tool(cfg)
}
