package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/builtin"
	"github.com/spool-bot/spool/internal/schedule"
)

func (b *toolbox) builtin(cfg *config.Tool) tools.Source {
	if cfg.Name != schedule.ToolName {
		return builtin.New(cfg, b.store, b.channels.venue)
	} else if b.scheduler != nil {
		return b.scheduler.Tool(cfg)
	}
	return tools.Set{}
}
