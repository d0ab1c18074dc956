package discord

import (
	"context"
	"log/slog"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/channels/discord"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/kind"
	"github.com/spool-bot/spool/shell"
)

// Kind returns Discord's entry in Spool's catalogue of platforms.
func Kind() kind.Platform {
	return kind.Platform{
		Type: config.StandardTypes().Channel("discord"),
		New: func(channel *config.Channel, state channels.State, log *slog.Logger) shell.Platform {
			return New(channel, discord.New(channel, state, log), log)
		},
		Examine: func(ctx context.Context, channel *config.Channel, report channels.Report) {
			discord.New(channel, nil, slog.New(slog.DiscardHandler)).Examine(ctx, report)
		},
		Init: &kind.PlatformInit{
			Guide: `1. At https://discord.com/developers/applications, press New Application.
2. Open Bot, turn on Message Content Intent, and save.
3. Press Reset Token, and copy the token.`,
			Questions: []kind.Question{{Key: "token", Label: "Bot token", Flag: "--token", Secret: true}},
			NextStep: func(ctx context.Context, channel *config.Channel, online bool) string {
				link := discord.New(channel, nil, slog.New(slog.DiscardHandler)).Invite(ctx, online)
				return "Open this link to add the bot to your server:\n  " + link
			},
		},
	}
}
