package config

import "time"

// Channel is one entry under channels: one bot on one platform.
type Channel struct {
	Name string `yaml:"-"`
	// Type is "slack", "discord" or "telegram".
	Type string `yaml:"type"`
	// Token is Discord's or Telegram's.
	Token Secret `yaml:"token"`
	// BotToken and AppToken are Slack's.
	BotToken Secret `yaml:"bot_token"`
	AppToken Secret `yaml:"app_token"`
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
	AllowBots int     `yaml:"allow_bots"`
	Respond   Respond `yaml:"respond"`
	// Routes are tried in order. The first match wins.
	Routes []Route `yaml:"routes"`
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
	Users   []string `yaml:"users"`
	Chats   []string `yaml:"chats"`
	Servers []string `yaml:"servers"`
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
	Chat string `yaml:"chat"`
	// Command is a name in lower case, without its slash.
	Command string `yaml:"command"`
	// Reaction is an emoji, or on Slack its name without colons.
	Reaction string `yaml:"reaction"`
	// Event is "message", "mention", "direct", "command", "reaction" or "opened".
	Event string `yaml:"event"`

	// Description is shown in the platform's menu of commands, and by /help.
	Description string `yaml:"description"`
	// Agent is set unless Reply is. Default: the channel's.
	Agent string `yaml:"agent"`
	// Reply is Markdown.
	Reply   string  `yaml:"reply"`
	Respond Respond `yaml:"respond"`
}
