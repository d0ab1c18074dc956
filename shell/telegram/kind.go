package telegram

import (
	"context"
	"log/slog"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/channels/telegram"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/kind"
	"github.com/spool-bot/spool/shell"
)

// Kind returns Telegram's entry in Spool's catalogue of platforms.
func Kind() kind.Platform {
	return kind.Platform{
		Type: config.StandardTypes().Channel("telegram"),
		New: func(channel *config.Channel, state channels.State, log *slog.Logger) shell.Platform {
			return New(channel, telegram.New(channel, state, log), log)
		},
		Examine: func(ctx context.Context, channel *config.Channel, report channels.Report) {
			telegram.New(channel, nil, slog.New(slog.DiscardHandler)).Examine(ctx, report)
		},
		Init: &kind.PlatformInit{
			Guide:     "In Telegram, send /newbot to @BotFather (https://t.me/BotFather). It answers with a token.",
			Questions: []kind.Question{{Key: "token", Label: "Bot token", Flag: "--token", Secret: true}},
		},
	}
}
