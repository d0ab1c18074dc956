package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/mcp"
)

func (b *toolbox) mcp(cfg *config.Tool) tools.Source {
	return keep(b, cfg, func() (*mcp.Server, service) {
		server := mcp.New(cfg, b.cfg.Scrub, b.store.State(), b.log)
		return server, server.Run
	})
}
