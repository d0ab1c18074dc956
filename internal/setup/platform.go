package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/doctor"
)

func platforms() []string { return []string{"slack", "discord", "telegram"} }

func tokenVariable(platform string) string { return strings.ToUpper(platform) + "_BOT_TOKEN" }

// guide says how to come by a platform's tokens.
func guide(platform string) string {
	switch platform {
	case "slack":
		return `1. At https://api.slack.com/apps, choose Create New App, then From a manifest, and paste this:

` + app.SlackManifest + `

2. Under Install App, install it, and copy the Bot User OAuth Token (xoxb-…).
3. Under Basic Information, generate an App-Level Token (xapp-…) with the scope connections:write.`
	case "discord":
		return `1. At https://discord.com/developers/applications, press New Application.
2. Open Bot, turn on Message Content Intent, and save.
3. Press Reset Token, and copy the token.`
	}
	return "In Telegram, send /newbot to @BotFather (https://t.me/BotFather). It answers with a token."
}

func (w *wizard) platform(ctx context.Context) error {
	name, err := w.choosePlatform(ctx)
	if err != nil {
		return err
	}
	if w.AppToken != "" && name != "slack" {
		return errors.New("--app-token is for Slack alone")
	}
	c := &w.draft.channel
	c.platform, c.token.name, c.apiURL.name = name, tokenVariable(name), strings.ToUpper(name)+"_API_URL"
	c.apiURL.value = cmp.Or(w.APIURL, w.variable(c.apiURL.name))
	if name == "slack" || cmp.Or(w.Token, w.variable(c.token.name)) == "" {
		w.say("\n%s\n", guide(name))
	}
	cfg, err := w.settle(ctx, func(again bool) error {
		err := w.fill(ctx, &c.token.value, setting{label: "Bot token (hidden)", flag: "--token", given: w.Token, variable: c.token.name, secret: true}, again)
		if err == nil && name == "slack" {
			err = w.fill(ctx, &c.appToken.value, setting{label: "App token (hidden)", flag: "--app-token", given: w.AppToken, variable: c.appToken.name, secret: true}, again)
		}
		if err == nil && again && c.apiURL.value != "" {
			err = w.fill(ctx, &c.apiURL.value, setting{label: "API URL"}, again)
		}
		return err
	}, func(cfg *config.Config) doctor.Probe { return app.ChannelProbe(cfg.Channels[name]) })
	if err == nil && name == "discord" {
		w.say("\nOpen this link to add the bot to your server:\n  %s", app.DiscordInvite(ctx, cfg.Channels[name], w.Verify))
	}
	return err
}

// choosePlatform takes the one whose token is set for the usual choice.
func (w *wizard) choosePlatform(ctx context.Context) (string, error) {
	if w.Platform != "" {
		return oneOf("--platform", w.Platform, platforms())
	}
	usual := ""
	if set := slices.DeleteFunc(platforms(), func(p string) bool { return w.variable(tokenVariable(p)) == "" }); len(set) == 1 {
		usual = set[0]
	}
	switch {
	case w.terminal != nil:
		return w.choose(ctx, "Where will the bot be", platforms(), usual)
	case usual == "":
		return "", errors.New("there is no terminal to ask at: pass --platform slack, discord or telegram")
	}
	return usual, nil
}

func oneOf(flag, value string, choices []string) (string, error) {
	if !slices.Contains(choices, strings.ToLower(value)) {
		return "", fmt.Errorf("%s must be one of %s, not %q", flag, strings.Join(choices, ", "), value)
	}
	return strings.ToLower(value), nil
}
