package discord

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/config"
)

type permission struct {
	bit  int64
	name string
	// vital is set if the bot cannot answer without it.
	vital bool
}

// permissions lists those that the bot uses.
func permissions() []permission {
	return []permission{
		{discordgo.PermissionViewChannel, "View Channels", true},
		{discordgo.PermissionSendMessages, "Send Messages", true},
		{discordgo.PermissionCreatePublicThreads, "Create Public Threads", false},
		{discordgo.PermissionSendMessagesInThreads, "Send Messages in Threads", false},
		{discordgo.PermissionReadMessageHistory, "Read Message History", false},
		{discordgo.PermissionAttachFiles, "Attach Files", false},
		{discordgo.PermissionEmbedLinks, "Embed Links", false},
		{discordgo.PermissionAddReactions, "Add Reactions", false},
	}
}

// guardedChannel is a channel with the exceptions that it makes to the server's permissions.
type guardedChannel struct {
	Channel
	Overwrites []discordgo.PermissionOverwrite `json:"permission_overwrites"`
}

// grants applies the exceptions for everyone, then those for a member's roles, then those for the member.
func (ch guardedChannel) grants(g membership, member string, roles []string) int64 {
	held, _ := g.Permissions.Int64() // What is no number grants nothing.
	if held&discordgo.PermissionAdministrator != 0 {
		return -1
	}
	for _, ids := range [][]string{{g.ID}, roles, {member}} {
		var allow, deny int64
		for _, o := range ch.Overwrites {
			if slices.Contains(ids, o.ID) {
				allow, deny = allow|o.Allow, deny|o.Deny
			}
		}
		held = held&^deny | allow
	}
	return held
}

// examinePermissions reports what the bot may do in no channel of a server, or else what it lacks in those that the config names.
func (c *Client) examinePermissions(ctx context.Context, g membership, invite string, r channels.Report) error {
	roles, err := c.MemberRoles(ctx, g.ID, c.self)
	if err != nil {
		return err
	}
	var all []guardedChannel
	if err := c.get(ctx, path("guilds", g.ID, "channels"), &all); err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(ch guardedChannel) bool { return ch.Type == discordgo.ChannelTypeGuildCategory })
	var anywhere int64
	for _, ch := range all {
		if held := ch.grants(g, c.self, roles); held&discordgo.PermissionViewChannel != 0 {
			anywhere |= held
		}
	}
	if reportLack(r, anywhere, "in every channel of "+g.Name, "grant that to the bot's role, or invite it again: "+invite) {
		return nil
	}
	lacking := false
	for _, ch := range all {
		if slices.Contains(c.cfg.Allow.Chats, ch.ID) || slices.ContainsFunc(c.cfg.Routes, func(route config.Route) bool { return route.Chat == ch.ID }) {
			lacking = reportLack(r, ch.grants(g, c.self, roles), fmt.Sprintf("in #%s of %s", ch.Name, g.Name), "grant that to the bot under Edit Channel, Permissions") || lacking
		}
	}
	if !lacking {
		r.OK("it has every permission in " + g.Name)
	}
	return nil
}

// reportLack reports the permissions that are not held, and whether there are any.
func reportLack(r channels.Report, held int64, where, fix string) bool {
	const threads = discordgo.PermissionCreatePublicThreads | discordgo.PermissionSendMessagesInThreads
	mute := held&threads == discordgo.PermissionCreatePublicThreads // It would open threads in which it cannot answer.
	var missing []string
	for _, p := range permissions() {
		if held&p.bit == 0 {
			missing, mute = append(missing, p.name), mute || p.vital
		}
	}
	switch problem := fmt.Sprintf("%s, the bot lacks %s", where, strings.Join(missing, ", ")); {
	case missing == nil:
		return false
	case mute:
		r.Fail(problem, fix)
	default:
		r.Warn(problem, fix)
	}
	return true
}
