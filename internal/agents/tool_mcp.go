package agents

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/mcp"
)

func (b *Builder) mcp(cfg *config.Tool) tools.Source {
	return shared(b, cfg, func() (*mcp.Server, Service) {
		server := mcp.New(cfg, b.Config.Scrub, b.Store.State(), b.Log)
		return server, server.Run
	})
}
