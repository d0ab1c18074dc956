package agents

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/workflow"
)

// workflow is given the way to the entries and agents that its steps name.
func (*Builder) workflow(cfg *config.Tool, resolve func(name string) tools.Source) tools.Source {
	return workflow.New(cfg, resolve, nil)
}
