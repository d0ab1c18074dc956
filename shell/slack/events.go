package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/shell"
)

// umbrella is the slash command whose first word names the real one. Slack keeps /status and /mute for itself.
const umbrella = "spool"

// slackbot is the user who delivers reminders and automatic replies.
const slackbot = "USLACKBOT"

// translate reports false for what is no event to the shared shell, and with an error.
func (s *Shell) translate(ctx context.Context, from slack.Event) (e shell.Event, ok bool, err error) {
	switch from := from.(type) {
	case slack.Message:
		// Editing a mention fires app_mention again. From history, an edited message may be the only copy.
		if !s.spoken(from) || from.Type == "app_mention" && from.Edited != nil {
			return e, false, nil
		}
		e = s.message(ctx, from)
	case slack.Reaction:
		e, ok, err = s.reaction(ctx, from)
		if !ok {
			return e, false, err
		}
	case slack.Opened:
		e = shell.Event{
			Kind: shell.KindOpened, Key: s.key("opened", from.Channel, from.ThreadTS), At: from.At,
			Address: s.address(from.Channel, from.ThreadTS, ""), Sender: s.person(from.User, ""),
		}
	case slack.Command:
		e = s.command(ctx, from)
	case slack.Press:
		e = shell.Event{
			Kind: shell.KindPress, Key: s.key("press", from.Channel, from.TS, from.User, from.ActionTS), At: slack.Time(from.ActionTS),
			Address: s.address(from.Channel, from.ThreadTS, from.TS), Sender: s.person(from.User, from.UserTeam),
			Text: from.Value, Private: true,
		}
	default:
		return e, false, nil
	}
	e.Server = s.client.Self().Team
	if e.At.IsZero() {
		e.At = time.Now()
	}
	return e, true, nil
}

// spoken reports whether someone other than the bot said something, as opposed to editing, joining or pinning.
func (s *Shell) spoken(m slack.Message) bool {
	if s.client.Self().Wrote(m) || m.User == "" && m.BotID == "" {
		return false
	}
	switch m.Subtype {
	case "", "file_share", "thread_broadcast", "me_message", "bot_message":
		return true
	}
	return false
}

// message uses only what the message and app_mention events and history all say, so that every copy gives the same.
func (s *Shell) message(ctx context.Context, m slack.Message) shell.Event {
	text, mentioned := cutMention(body(m), s.client.Self().User)
	e := shell.Event{
		Kind: shell.KindMessage, Key: s.key(m.Channel, m.TS), At: slack.Time(m.TS),
		Address: s.address(m.Channel, m.ThreadTS, m.TS), Sender: s.writer(m),
		Text: s.typed(ctx, text), Mentioned: mentioned,
		MidThread: m.ThreadTS != "" && m.ThreadTS != m.TS,
	}
	for _, f := range m.Files {
		e.Attachments = append(e.Attachments, chat.Attachment{Ref: f.Ref(), Name: cmp.Or(f.Name, f.Title), Size: f.Size})
	}
	for _, a := range m.Attachments {
		if a.IsShare {
			e.Quote, e.Forwarded = s.typed(ctx, a.Text), true
			break
		}
	}
	return e
}

// body returns a message's mrkdwn. Some bots, such as those for alerts, put all of theirs in attachments.
func body(m slack.Message) string {
	if m.Text != "" || m.BotID == "" {
		return m.Text
	}
	var lines []string
	for _, a := range m.Attachments {
		lines = append(lines, cmp.Or(a.Text, a.Fallback))
	}
	return strings.Join(lines, "\n")
}

func (s *Shell) reaction(ctx context.Context, r slack.Reaction) (shell.Event, bool, error) {
	name, _, _ := strings.Cut(r.Name, "::")
	routed := slices.ContainsFunc(s.cfg.Routes, func(route config.Route) bool {
		return (route.Chat == "" || route.Chat == r.Channel) && (route.Reaction == name || route.Reaction == "" && route.Event == "reaction")
	})
	if r.User == s.client.Self().User || !routed {
		return shell.Event{}, false, nil
	}
	// The event says neither what the message holds nor which thread it is in.
	m, found, err := s.client.Message(ctx, r.Channel, r.TS)
	if permanent(err) {
		s.log.Warn("skipping a reaction to a message that cannot be read", "chat", r.Channel, "err", err)
		err = nil
	}
	if !found {
		return shell.Event{}, false, err
	}
	return shell.Event{
		Kind: shell.KindReaction, Key: s.key("reaction", r.Channel, r.TS, r.User, name), At: r.At,
		Address: s.address(r.Channel, m.ThreadTS, r.TS), Sender: s.person(r.User, ""),
		QuotesBot: s.writer(m).Bot && !s.client.Self().Wrote(m),
		Name:      name, Quote: s.typed(ctx, body(m)), MidThread: m.ThreadTS != "" && m.ThreadTS != m.TS,
	}, true, nil
}

func (s *Shell) command(ctx context.Context, c slack.Command) shell.Event {
	name, args := strings.TrimPrefix(c.Name, "/"), s.typed(ctx, c.Text)
	if strings.EqualFold(name, umbrella) {
		end := strings.IndexFunc(args+" ", unicode.IsSpace)
		name, args = cmp.Or(strings.TrimLeft(args[:end], "/!"), "help"), strings.TrimSpace(args[end:])
	}
	return shell.Event{
		Kind: shell.KindCommand, Key: s.key("command", c.Trigger),
		Address: s.address(c.Channel, "", ""), Sender: s.person(c.User, ""),
		Name: strings.ToLower(name), Text: args, Private: true,
	}
}

func (s *Shell) key(parts ...string) string {
	return "slack:" + s.client.Self().User + ":" + strings.Join(parts, ":")
}

// address returns where the message ts is answered. Only the id tells a direct
// chat in every kind of event; that of a group DM does not start with a D.
func (s *Shell) address(channel, thread, ts string) chat.Address {
	a := chat.Address{Channel: s.cfg.Name, Chat: channel, Thread: thread, Message: ts, Direct: strings.HasPrefix(channel, "D")}
	if !a.Direct {
		a.Thread = cmp.Or(thread, ts)
	} else if thread == ts {
		// History marks a message as a root once it has replies. Its event did not.
		a.Thread = ""
	}
	return a
}

// person returns what an event says of a user. Team is their workspace, if it tells.
func (s *Shell) person(id, team string) chat.Sender {
	return chat.Sender{Channel: s.cfg.Name, ID: id, Guest: team != "" && team != s.client.Self().Team}
}

func (s *Shell) writer(m slack.Message) chat.Sender {
	sender := s.person(cmp.Or(m.User, m.BotID), cmp.Or(m.UserTeam, m.Team))
	if m.BotID != "" || m.Subtype == "bot_message" || m.User == slackbot {
		sender.Bot, sender.Name = true, m.Username
	}
	return sender
}
