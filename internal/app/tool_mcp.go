package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
)

func (*toolbox) mcp(*config.Tool) tools.Source { return tools.Set{} }
