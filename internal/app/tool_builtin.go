package app

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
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

// channelSet is the running channels, by name. It implements [schedule.Chats].
type channelSet map[string]*channel

func (set channelSet) venue(name string) builtin.Venue {
	if c := set[name]; c != nil {
		return c
	}
	return nil
}

func (set channelSet) Resolve(ctx context.Context, to chat.Address) chat.Address {
	return set[to.Channel].Resolve(ctx, to)
}

func (set channelSet) Admits(sender chat.Sender) bool {
	return set[sender.Channel] != nil && set[sender.Channel].Admits(sender)
}

func (set channelSet) Groups(ctx context.Context, at chat.Address, id string) ([]string, error) {
	return set[at.Channel].Groups(ctx, at, id)
}
