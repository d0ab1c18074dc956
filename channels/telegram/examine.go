package telegram

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spool-bot/spool/channels"
)

// Examine tries the token, and looks at privacy mode and the webhook. It needs no
// login and no state, and changes nothing. It does not poll, which would cut off a running bot.
func (c *Client) Examine(ctx context.Context, r channels.Report) {
	defer c.transport.CloseIdleConnections()
	can, err := c.login(ctx)
	if err != nil {
		channels.ReportCall(r, err)
		return
	}
	r.OK("the token is that of @" + c.me.Username)
	switch {
	case can.missesMentions(c.cfg.Allow):
		r.Warn(privacyIsOn, endPrivacy)
	case !can.JoinsGroups && slices.ContainsFunc(c.cfg.Allow.Chats, isGroup):
		r.Warn("allow.chats lists a group, but the bot cannot be added to any", "send /setjoingroups to @BotFather, and choose Enable")
	case can.ReadsGroups:
		r.OK("privacy mode is off")
	}
	switch info, err := c.hookInfo(ctx); {
	case err != nil:
		channels.ReportCall(r, err)
	case c.cfg.Webhook:
		c.examineWebhook(info, r)
	default:
		c.examinePolling(info, r)
	}
}

func (c *Client) examinePolling(info hookInfo, r channels.Report) {
	remove := fmt.Sprintf(`remove it with curl "%s/bot$TELEGRAM_BOT_TOKEN/deleteWebhook", or give Spool a bot of its own`, c.cfg.APIURL)
	switch {
	case info.URL == "":
		r.OK("no webhook stands in the way of polling")
	case strings.HasSuffix(info.URL, "/webhooks/"+url.PathEscape(c.cfg.Name)):
		r.Warn(fmt.Sprintf("a webhook at %s takes the bot's messages, which Spool ends at start only if it registered it with this store", info.host()), "otherwise "+remove)
	default:
		r.Fail(fmt.Sprintf("a webhook at %s takes the bot's messages, so polling gets none", info.host()), remove)
	}
}

func (c *Client) examineWebhook(info hookInfo, r channels.Report) {
	switch own := c.cfg.WebhookURL; {
	case info.URL == "" && own == "":
		r.Fail("the bot has no webhook", "set public_url, or call the Bot API's setWebhook")
	case info.URL == "":
		r.OK("the webhook will be registered at start")
	case own != "" && info.URL != own:
		r.Warn(fmt.Sprintf("the bot has another webhook, at %s, which Spool will replace at start", info.host()), "if that one is still in use, give Spool a bot of its own")
	case info.Pending > 0 && info.Error != "":
		r.Warn(fmt.Sprintf("updates do not get through to the webhook (%d are waiting), says Telegram: %s", info.Pending, info.Error),
			"if Spool is running, check public_url, the proxy and its certificate")
	default:
		r.OK("the webhook is registered at " + info.host())
	}
}

// host leaves out the rest of the URL, in which programs often keep a secret.
func (info hookInfo) host() string {
	if u, err := url.Parse(info.URL); err == nil && u.Host != "" {
		return u.Host
	}
	return "another address"
}
