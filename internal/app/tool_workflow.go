package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
)

// workflow is given the way to the entries and agents that its steps name.
func (*toolbox) workflow(*config.Tool, func(name string) tools.Source) tools.Source {
	return tools.Set{}
}
