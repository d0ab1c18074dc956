package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
)

func (*toolbox) knowledge(*config.Tool) tools.Source { return tools.Set{} }
