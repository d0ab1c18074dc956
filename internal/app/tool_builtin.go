package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/builtin"
)

func (b *toolbox) builtin(cfg *config.Tool) tools.Source {
	return builtin.New(cfg, b.store, func(name string) builtin.Venue {
		if c := b.channels[name]; c != nil {
			return c
		}
		return nil
	})
}
