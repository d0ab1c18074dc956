package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/bwmarrin/discordgo"
)

const (
	guildPage = 200
	// maxDirectGuilds is how many servers are asked for the roles of someone in a direct chat.
	maxDirectGuilds = 10
)

// Channel returns a channel, from the cache if it can.
func (c *Client) Channel(ctx context.Context, id string) (Channel, error) {
	ch, ok := c.channels.Get(id)
	if ok {
		return ch, nil
	}
	if !isID(id) {
		return ch, refusal("%q is not a Discord id, which is a number", id)
	}
	if err := c.get(ctx, path("channels", id), &ch); err != nil {
		return ch, unsent("look up channel "+id, err)
	}
	c.learn(ch)
	return ch, nil
}

// Cached returns a channel that the bot has already heard of.
func (c *Client) Cached(id string) (Channel, bool) { return c.channels.Get(id) }

// Resolve returns the id of the channel with the given id or, if that is a user's, of their direct chat.
func (c *Client) Resolve(ctx context.Context, id string) (string, error) {
	if direct, ok := c.directs.Get(id); ok {
		return direct, nil
	}
	ch, err := c.Channel(ctx, id)
	if !hasCode(err, discordgo.ErrCodeUnknownChannel) {
		return id, err
	}
	if err := c.call(ctx, http.MethodPost, path("users", "@me", "channels"), map[string]string{"recipient_id": id}, &ch); err != nil {
		return "", unsent(id+" is no channel; open a direct chat with that user", err)
	}
	c.learn(ch)
	c.directs.Put(id, ch.ID)
	return ch.ID, nil
}

// learn caches a channel. Its LastMessageID never moves back.
func (c *Client) learn(ch Channel) {
	c.channels.Update(ch.ID, func(old Channel, _ bool) (Channel, bool) {
		ch.LastMessageID = newest(ch.LastMessageID, old.LastMessageID)
		return ch, true
	})
}

// advance records that a channel holds a message.
func (c *Client) advance(channel, message string) {
	c.channels.Update(channel, func(ch Channel, found bool) (Channel, bool) {
		ch.LastMessageID = newest(ch.LastMessageID, message)
		return ch, found
	})
}

// Roles returns a server's roles, or none if the bot may not see them.
func (c *Client) Roles(ctx context.Context, guild string) ([]Role, error) {
	return c.roles.Load(guild, func() (roles []Role, err error) {
		if err := ignoreRefusal(c.get(ctx, path("guilds", guild, "roles"), &roles)); err != nil {
			return nil, fmt.Errorf("list roles: %w", err)
		}
		return roles, nil
	})
}

// MemberRoles returns the ids of a user's roles on a server, as of at most a
// minute ago. For guild "" it asks the servers that the config allows, or else
// those that the bot is in: the first ten.
func (c *Client) MemberRoles(ctx context.Context, guild, user string) ([]string, error) {
	standing, err := c.Standing(ctx, guild, user)
	return standing.Roles, err
}

// Standing is what Discord tells of a user on one server, or on several.
type Standing struct {
	Roles []string
	// Hidden reports that Discord refused to tell, so Roles may lack some.
	Hidden bool
	// Absent reports that the user is a member of none of the servers.
	Absent bool
}

// Standing asks the servers that [Client.MemberRoles] asks.
func (c *Client) Standing(ctx context.Context, guild, user string) (Standing, error) {
	guilds := []string{guild}
	if guild == "" {
		var err error
		guilds = c.cfg.Allow.Servers
		if len(guilds) == 0 || slices.Contains(guilds, "*") {
			guilds, err = c.guilds.Load("", func() ([]string, error) { return c.listGuilds(ctx) })
		}
		if err != nil {
			return Standing{}, err
		}
	}
	all := Standing{Hidden: len(guilds) == 0, Absent: len(guilds) > 0}
	for _, guild := range guilds[:min(len(guilds), maxDirectGuilds)] {
		one, err := c.members.Load(guild+"/"+user, func() (Standing, error) {
			var member Member
			err := c.get(ctx, path("guilds", guild, "members", user), &member)
			absent := hasCode(err, discordgo.ErrCodeUnknownMember, discordgo.ErrCodeUnknownUser, discordgo.ErrCodeUnknownGuild)
			return Standing{Roles: member.Roles, Hidden: err != nil && !absent, Absent: absent}, ignoreRefusal(err)
		})
		if err != nil {
			return Standing{}, fmt.Errorf("look up a member: %w", err)
		}
		all = Standing{Roles: append(all.Roles, one.Roles...), Hidden: all.Hidden || one.Hidden, Absent: all.Absent && one.Absent}
	}
	return all, nil
}

// learnMember caches the roles that came with an event.
func (c *Client) learnMember(guild, user string, member *Member) {
	if member != nil {
		c.members.Put(guild+"/"+user, Standing{Roles: member.Roles})
	}
}

// membership is a server that the bot is in.
type membership struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Permissions are those that the bot's roles give it.
	Permissions json.Number `json:"permissions"`
}

// listGuilds returns the ids of the servers that the bot is in.
func (c *Client) listGuilds(ctx context.Context) (ids []string, err error) {
	guilds, err := c.joinedGuilds(ctx)
	for _, g := range guilds {
		ids = append(ids, g.ID)
	}
	return ids, err
}

func (c *Client) joinedGuilds(ctx context.Context) ([]membership, error) {
	var all []membership
	for after := "0"; ; after = all[len(all)-1].ID {
		var page []membership
		if err := ignoreRefusal(c.get(ctx, fmt.Sprintf("/users/@me/guilds?limit=%d&after=%s", guildPage, after), &page)); err != nil {
			return nil, fmt.Errorf("list servers: %w", err)
		}
		all = append(all, page...)
		if len(page) < guildPage {
			return all, nil
		}
	}
}
