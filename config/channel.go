package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Channel is one entry under channels: one bot on one platform.
type Channel struct {
	Name string `yaml:"-"`
	// Type is "slack", "discord", "telegram" or "web".
	Type string `yaml:"type"`
	// Token is Discord's or Telegram's, or the one that a web channel's callers must show.
	Token Secret `yaml:"token" optional:"y"`
	// BotToken and AppToken are Slack's.
	BotToken Secret `yaml:"bot_token" optional:"y"`
	AppToken Secret `yaml:"app_token" optional:"y"`
	// Webhook has the platform call /webhooks/<name>, in place of Socket Mode or polling.
	// Slack's requests are then checked against SigningSecret, and Telegram's against SecretToken.
	Webhook       bool   `yaml:"webhook" optional:"y"`
	SigningSecret Secret `yaml:"signing_secret" optional:"y"`
	SecretToken   Secret `yaml:"secret_token" optional:"y"`
	// WebhookURL is where the platform reaches the webhook. It is empty without [Config.PublicURL].
	WebhookURL string `yaml:"-"`
	// APIURL has no trailing slash. Default: the platform's own.
	APIURL string `yaml:"api_url"`
	// Pacing spaces sends out to stay under the platform's limits. Default: true.
	Pacing bool `yaml:"pacing"`
	// CatchUp is the age of the oldest missed message that is still answered. Default: 24h. At most 72h.
	CatchUp time.Duration `yaml:"catch_up"`

	// Agent answers whatever no route takes.
	Agent string `yaml:"agent"`
	Allow Allow  `yaml:"allow"`
	// AllowBots caps the consecutive turns that other bots get in a thread.
	// Zero, the default, ignores them. In YAML, true means 3.
	AllowBots int `yaml:"allow_bots" on:"3"`
	// Respond is "mention" or "always". Unset, the bot answers a mention, and in a thread goes on answering whoever mentioned it.
	Respond Respond `yaml:"respond" oneof:"mention always"`
	// Routes are tried in order. The first match wins.
	Routes []Route `yaml:"routes"`

	// Settings points to the settings of its type, if that has any. In YAML, their keys stand beside those above.
	Settings any `yaml:"-" json:",omitempty"`
	// Web is Settings for the type web, and otherwise nil.
	Web *WebChannel `yaml:"-"`
}

// Respond says which messages in a shared chat the bot answers.
type Respond string

// The values of respond. Unset, the bot answers a mention and then, where the
// platform has threads, whoever mentioned it in that thread.
const (
	RespondMention Respond = "mention"
	RespondAlways  Respond = "always"
)

// Allow says who is admitted. Its lists hold bare platform ids, or "*".
type Allow struct {
	// Users holds the ids of people and groups, or "*" for everyone. Empty admits nobody.
	Users []string `yaml:"users"`
	// Chats holds the only chats in which the bot answers. Default: any.
	Chats []string `yaml:"chats" min:"1"`
	// Servers holds the only servers or workspaces in which it answers. Default: any.
	Servers []string `yaml:"servers" min:"1"`
	// Deny holds users, groups, chats and servers.
	Deny []string `yaml:"deny"`
	// Guests extends "*" in Users to guests and people of other workspaces.
	Guests bool `yaml:"guests"`
	// DMs, if set, opens direct chats to Users whatever Chats and Servers say, or shuts them.
	DMs *bool `yaml:"dms"`
}

// Route matches an event that meets all of its conditions, and hands it to
// an agent or answers it with a fixed reply.
type Route struct {
	// Chat is a chat's id.
	Chat string `yaml:"chat"`
	// Command is a name in lower case, without its slash.
	Command string `yaml:"command"`
	// Reaction is an emoji, or on Slack its name without colons.
	Reaction string `yaml:"reaction"`
	// Event is "message", "mention", "direct", "command", "reaction" or "opened".
	Event string `yaml:"event" oneof:"message mention direct command reaction opened"`

	// Description is shown in the platform's menu of commands, and by /help.
	Description string `yaml:"description"`
	// Agent is set unless Reply is. Default: the channel's.
	Agent string `yaml:"agent"`
	// Reply is Markdown.
	Reply string `yaml:"reply"`
	// Respond is as for the channel.
	Respond Respond `yaml:"respond" oneof:"mention always"`
}

const (
	maxCatchUp = 72 * time.Hour
	// maxCommandDescription is Discord's limit, the lowest of the three.
	maxCommandDescription = 100
)

// commandName is what every platform takes, and the hyphen, which only Telegram does not.
var commandName = regexp.MustCompile(`^[a-z0-9_-]+$`)

func (ch *Channel) defaults() { ch.Pacing, ch.CatchUp = true, day }

// check notes the channel's tokens in tokens, to find a bot that is listed twice.
func (ch *Channel) check(l *loader, tokens map[string]string) {
	key := mapKey{&l.config.Channels, ch.Name}
	if l.checkName(key, "channel", ch.Name); ch.Name == Terminal {
		l.fail(key, "%q is the channel of spool chat: choose another name", Terminal)
	}
	l.need(ch, &ch.Type, "the channel %q needs a type: slack, discord, telegram or web", ch.Name)
	if check := l.types.Channel(ch.Type).Check; check != nil {
		check(&Checker{l, ch}, ch)
	}
	ch.Web.check(l, ch, tokens)
	ch.checkTokens(l, tokens)
	if ch.APIURL = cmp.Or(ch.APIURL, platformURL(ch.Type)); ch.APIURL != "" {
		l.checkBaseURL("api_url", &ch.APIURL)
	}
	ch.checkWebhook(l)
	if ch.CatchUp > maxCatchUp {
		l.fail(&ch.CatchUp, "catch_up can be at most %gh", maxCatchUp.Hours())
	}

	agents := names(l.config.Agents)
	switch {
	case ch.Agent != "":
		l.refer(&ch.Agent, "agent", ch.Agent, agents)
	case len(agents) == 1:
		ch.Agent = agents[0]
	case len(agents) > 1:
		l.need(ch, &ch.Agent, "the channel %q needs an agent: one of %s", ch.Name, strings.Join(agents, ", "))
	}
	ch.checkAllow(l)
	for i := range ch.Routes {
		ch.Routes[i].check(l, ch)
	}
}

func platformURL(platform string) string {
	return map[string]string{
		"slack":    "https://slack.com/api",
		"discord":  "https://discord.com",
		"telegram": "https://api.telegram.org",
	}[platform]
}

func (ch *Channel) checkTokens(l *loader, tokens map[string]string) {
	own := map[string]*Secret{}
	switch ch.Type {
	case "slack":
		if own["bot_token"] = &ch.BotToken; !ch.Webhook {
			own["app_token"] = &ch.AppToken
		}
		if strings.HasPrefix(ch.BotToken.Reveal(), "xapp-") {
			l.fail(&ch.BotToken, "this is an app token: bot_token starts with xoxb-")
		}
		if strings.HasPrefix(ch.AppToken.Reveal(), "xox") {
			l.fail(&ch.AppToken, "this is not an app token: app_token starts with xapp-")
		}
	case "discord", "telegram":
		own["token"] = &ch.Token
	}
	for key, token := range sorted(own) {
		l.need(ch, token, "the channel %q needs %s", ch.Name, key)
		if other := tokens[token.Reveal()]; other != "" && other != ch.Name && token.Reveal() != "" {
			l.fail(token, "the channel %q has the same %s, and each would miss the other's messages", other, key)
		}
		tokens[token.Reveal()] = ch.Name
	}
}

func (ch *Channel) checkAllow(l *loader) {
	allow := &ch.Allow
	l.need(l.either(allow, ch), &allow.Users, `the channel %q needs allow.users: people's ids, or ["*"] for everyone`, ch.Name)
	if ch.Type == "telegram" && allow.Servers != nil {
		l.fail(&allow.Servers, "Telegram has no servers: list its groups under chats")
	}
	for _, list := range [][]string{allow.Users, allow.Chats, allow.Servers, allow.Deny} {
		for i := range list {
			ch.bareID(l, &list[i])
		}
	}
}

// bareID checks an id of this channel, which may be written with the channel's name.
func (ch *Channel) bareID(l *loader, id *string) {
	if *id = strings.TrimPrefix(*id, ch.Name+":"); strings.Contains(*id, ":") {
		l.fail(id, "%q is not an id in the channel %q", *id, ch.Name)
		return
	}
	l.checkID(id, *id)
}

// agents lists the agents that the channel hands messages to.
func (ch *Channel) agents() []string {
	agents := []string{ch.Agent}
	for _, route := range ch.Routes {
		agents = append(agents, route.Agent)
	}
	return agents
}

func (r *Route) check(l *loader, ch *Channel) {
	r.checkConditions(l, ch)
	switch {
	case l.given(&r.Reply) && l.given(&r.Agent):
		l.fail(&r.Reply, "a route takes agent or reply, not both")
	case l.given(&r.Reply):
		l.need(r, &r.Reply, "reply is empty")
	case r.Agent == "":
		r.Agent = ch.Agent
	default:
		l.refer(&r.Agent, "agent", r.Agent, names(l.config.Agents))
	}
	if r.Command != "" && utf8.RuneCountInString(r.Description) > maxCommandDescription {
		l.fail(&r.Description, "a command's description is at most %d characters", maxCommandDescription)
	}
}

func (r *Route) checkConditions(l *loader, ch *Channel) {
	if !slices.ContainsFunc([]any{&r.Chat, &r.Command, &r.Reaction, &r.Event}, l.given) {
		l.fail(r, "a route needs chat, command, reaction or event to match")
	}
	if l.given(&r.Chat) {
		if ch.bareID(l, &r.Chat); r.Chat == "*" {
			l.fail(&r.Chat, "a route without chat matches every chat: leave it out")
		}
	}
	if l.given(&r.Reaction) {
		r.Reaction = strings.Trim(r.Reaction, ":")
		l.need(r, &r.Reaction, "reaction is empty")
	}
	if l.given(&r.Command) {
		r.Command = strings.ToLower(strings.TrimLeft(r.Command, "/!"))
		switch {
		case !commandName.MatchString(r.Command), len(r.Command) > 32, ch.Type == "telegram" && strings.Contains(r.Command, "-"):
			l.fail(&r.Command, "a command is at most 32 ASCII letters, digits or _, or outside Telegram also -")
		case slices.Contains([]string{"stop", "new", "mute", "status", "help", "approve", "deny"}, r.Command):
			l.fail(&r.Command, "%q is a built-in command", r.Command)
		}
	}
	switch {
	case r.Command != "" && r.Reaction != "":
		l.fail(r, "no event is both a command and a reaction")
	case r.Command != "" && r.Event != "" && r.Event != "command":
		l.fail(&r.Event, "a route with a command matches only the event command")
	case r.Reaction != "" && r.Event != "" && r.Event != "reaction":
		l.fail(&r.Event, "a route with a reaction matches only the event reaction")
	}
}
