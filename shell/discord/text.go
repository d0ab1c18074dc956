package discord

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/spool-bot/spool/channels/discord"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/shell/markdown"
)

// Discord's limits, in UTF-16 units.
const (
	maxContent = 2000
	maxTitle   = 100
	maxLabel   = 80
)

// tag matches what Discord's client makes of a user, role, channel, custom emoji or command, and a space after it.
var tag = regexp.MustCompile(`<(@!?|@&|#|a?:\w+:|/[^<>:]+:)(\d+)>( ?)`)

// read returns a message as its writer typed it, less any mention of the bot, and whether there was one.
func (s *Shell) read(ctx context.Context, m *discord.Message, server string) (text string, mentioned bool, err error) {
	self := s.client.Self()
	names := map[string]string{}
	own := map[string]bool{"@" + self: true}
	for _, user := range m.Mentions {
		names["@"+user.ID] = "@" + user.Name()
		mentioned = mentioned || user.ID == self
	}
	if len(m.MentionRoles) > 0 && server != "" {
		roles, err := s.client.Roles(ctx, server)
		if err != nil {
			return "", false, err
		}
		for _, role := range roles {
			names["@&"+role.ID] = "@" + role.Name
			// The client offers the bot's role under the bot's name, so people pick either.
			own["@&"+role.ID] = role.Tags.BotID == self
			mentioned = mentioned || role.Tags.BotID == self && slices.Contains(m.MentionRoles, role.ID)
		}
	}
	text = tag.ReplaceAllStringFunc(m.Content, func(match string) string {
		groups := tag.FindStringSubmatch(match)
		kind, id, space := strings.TrimSuffix(groups[1], "!"), groups[2], groups[3]
		switch {
		case own[kind+id]:
			return ""
		case names[kind+id] != "":
			return names[kind+id] + space
		case kind == "#":
			if ch, ok := s.client.Cached(id); ok && ch.GuildID == server && ch.Name != "" {
				return "#" + ch.Name + space
			}
		case kind[0] == '/':
			return strings.TrimSuffix(kind, ":") + space
		case kind[0] != '@':
			return strings.TrimPrefix(kind, "a") + space
		}
		return match
	})
	return strings.TrimSpace(text), mentioned, nil
}

// title names the thread that is opened on a message.
func (s *Shell) title(ctx context.Context, m *discord.Message) string {
	ch, _ := s.client.Channel(ctx, m.ChannelID)
	text, _, _ := s.read(ctx, m, ch.GuildID) // A title is not worth failing for.
	text = strings.Join(strings.Fields(text), " ")
	if text == "" {
		return "Conversation"
	}
	return shorten(text, maxTitle)
}

// shorten cuts text to at most limit UTF-16 units, and marks the cut.
func shorten(text string, limit int) string {
	if units(text) <= limit {
		return text
	}
	for i, r := range text {
		limit -= utf16.RuneLen(r)
		if limit < 1 {
			return strings.TrimSpace(text[:i]) + "…"
		}
	}
	return text
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

// escapeInParts returns messages that show plain text as it is, cut at line ends where it has them.
func escapeInParts(plain string) []string {
	plain = strings.ToValidUTF8(plain, "\ufffd")
	var parts []string
	for plain != "" {
		head := plain
		for units(markdown.Escape(head, markdown.Discord)) > maxContent {
			head = chat.Prefix(head, len(head)*3/4)
			if end := strings.LastIndexByte(head, '\n'); end > len(head)/2 {
				head = head[:end+1]
			}
		}
		if part := markdown.Escape(head, markdown.Discord); strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
		plain = plain[len(head):]
	}
	return parts
}
