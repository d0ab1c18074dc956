package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	discordwire "github.com/spool-bot/spool/channels/discord"
	slackwire "github.com/spool-bot/spool/channels/slack"
	telegramwire "github.com/spool-bot/spool/channels/telegram"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/fingerprint"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/shell"
	"github.com/spool-bot/spool/shell/discord"
	"github.com/spool-bot/spool/shell/slack"
	"github.com/spool-bot/spool/shell/telegram"
)

// loginTrial is how long a reload waits for a platform to judge a token.
const loginTrial = 10 * time.Second

// NewPlatform returns the platform of a channel.
func NewPlatform(cfg *config.Channel, state store.State, log *slog.Logger) shell.Platform {
	switch cfg.Type {
	case "slack":
		return slack.New(cfg, slackwire.New(cfg, state, log), log)
	case "discord":
		return discord.New(cfg, discordwire.New(cfg, state, log), log)
	default:
		return telegram.New(cfg, telegramwire.New(cfg, state, log), log)
	}
}

// platformAfter returns the platform that a channel has in the previous generation, if that can go on, or else a new one.
// On a reload, it fails if the platform refuses settings that have changed.
func (d daemon) platformAfter(ctx context.Context, c *config.Channel, previous *generation) (shell.Platform, error) {
	fresh := NewPlatform(c, d.store.State(), d.log.With("channel", c.Name))
	if previous == nil {
		return fresh, nil
	}
	old, was := previous.channels[c.Name], previous.cfg.Channels[c.Name]
	if old != nil && wireSettings(was) == wireSettings(c) {
		if old.over() {
			return fresh, nil // What stopped it may have been fixed on the platform.
		}
		return old.platform, nil
	}
	ctx, cancel := context.WithTimeout(ctx, loginTrial)
	defer cancel()
	err := fresh.Login(ctx)
	if f, ok := errors.AsType[shell.Failure](err); ok && f.Permanent() {
		return nil, f
	} else if err != nil || old != nil && old.over() {
		return fresh, nil // A platform that is down judges nothing, and a channel that has stopped has nothing to lose.
	}
	return fresh, newFault(ctx, was, c)
}

// newFault returns what doctor would fail in a channel, and not in what it was, which may be nil.
// A bot can log in and yet not listen, as with a wrong app token on Slack or without Discord's intent.
func newFault(ctx context.Context, was, is *config.Channel) error {
	var found, known faults
	if examineChannel(ctx, is, &found); found != nil && was != nil && was.Web == nil {
		examineChannel(ctx, was, &known)
	}
	for _, fault := range found {
		if ctx.Err() == nil && !slices.Contains(known, fault) {
			return errors.New(fault)
		}
	}
	return nil
}

// faults is a report that keeps only what fails.
type faults []string

func (*faults) OK(string)           {}
func (*faults) Warn(string, string) {}
func (f *faults) Fail(problem, fix string) {
	*f = append(*f, strings.TrimSuffix(problem+": "+fix, ": "))
}

// wireSettings leaves out what the shared shell alone reads, so that admitting a person or choosing another agent costs no connection.
func wireSettings(c *config.Channel) string {
	wire := *c
	wire.Agent, wire.AllowBots, wire.Respond, wire.Allow, wire.Routes = "", 0, "", config.Allow{Servers: c.Allow.Servers}, nil
	for _, r := range c.Routes {
		if r.Command != "" || r.Reaction != "" || r.Event != "" {
			wire.Routes = append(wire.Routes, config.Route{Chat: r.Chat, Command: r.Command, Description: r.Description, Reaction: r.Reaction, Event: r.Event})
		}
	}
	return fingerprint.Of(wire)
}
