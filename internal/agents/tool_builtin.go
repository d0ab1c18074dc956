package agents

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/builtin"
	"github.com/spool-bot/spool/internal/schedule"
)

func (b *Builder) builtin(cfg *config.Tool) tools.Source {
	if cfg.Name != schedule.ToolName {
		return builtin.New(cfg, b.Store, b.Venue)
	} else if b.Scheduler != nil {
		return b.Scheduler.Tool(cfg)
	}
	return tools.Set{}
}
