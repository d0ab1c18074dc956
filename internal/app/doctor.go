package app

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/channels/discord"
	"github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/channels/telegram"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/doctor"
	"github.com/spool-bot/spool/internal/kind"
	"github.com/spool-bot/spool/internal/trial"
)

// SlackManifest describes the Slack app that a channel needs.
const SlackManifest = slack.Manifest

// Probes returns a probe for each thing that a config depends on.
func Probes(kinds kind.Catalog, cfg *config.Config) []doctor.Probe {
	probes := []doctor.Probe{doctor.Settings(cfg)}
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels)) {
		if c := cfg.Channels[name]; c.Web == nil {
			probes = append(probes, ChannelProbe(c))
		}
	}
	requestsOf := trial.SharedRequests(kinds, cfg)
	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		probes = append(probes, doctor.Model(cfg, cfg.Models[name], kinds.Protocol(cfg.Models[name].Protocol), requestsOf(name)))
	}
	file := StorePath(cfg)
	st := doctor.File(file)
	if clustered(cfg) {
		file, st = "", doctor.Database(databaseOptions(cfg, slog.New(slog.DiscardHandler)))
	}
	probes = append(append(probes, doctor.Tools(kinds, cfg)...), doctor.DataDir(cfg.DataDir), st)
	if cfg.HTTP.Listen != "" {
		probes = append(probes, doctor.Listener(cfg.HTTP.Listen, file))
	}
	return probes
}

// ModelProbe returns the probe of an entry under models.
func ModelProbe(kinds kind.Catalog, cfg *config.Config, name string) doctor.Probe {
	return doctor.Model(cfg, cfg.Models[name], kinds.Protocol(cfg.Models[name].Protocol), trial.SharedRequests(kinds, cfg)(name))
}

// ChannelProbe returns the probe of a bot on Slack, Discord or Telegram.
func ChannelProbe(c *config.Channel) doctor.Probe {
	return doctor.Probe{Subject: "channel " + c.Name, Run: func(ctx context.Context, r *doctor.Report) { examineChannel(ctx, c, r) }}
}

func examineChannel(ctx context.Context, c *config.Channel, r channels.Report) {
	switch log := slog.New(slog.DiscardHandler); c.Type {
	case "slack":
		slack.New(c, nil, log).Examine(ctx, r)
	case "discord":
		discord.New(c, nil, log).Examine(ctx, r)
	default:
		telegram.New(c, nil, log).Examine(ctx, r)
	}
}

// DiscordInvite returns the link that adds a channel's bot to a server. It stays offline unless it may ask.
func DiscordInvite(ctx context.Context, c *config.Channel, ask bool) string {
	return discord.New(c, nil, slog.New(slog.DiscardHandler)).Invite(ctx, ask)
}
