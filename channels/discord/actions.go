package discord

import (
	"context"
	"net/http"
)

// React adds the bot's reaction to a message.
func (c *Client) React(ctx context.Context, channel, message, emoji string) error {
	if emoji == "." || emoji == ".." {
		return refusal("%q is no emoji", emoji)
	}
	return c.call(ctx, http.MethodPut, path("channels", channel, "messages", message, "reactions", emoji)+"/@me", nil, nil)
}

// User returns a user's public profile.
func (c *Client) User(ctx context.Context, id string) (u User, err error) {
	if !isID(id) {
		return u, refusal("%q is not a Discord id, which is a number", id)
	}
	err = c.get(ctx, path("users", id), &u)
	return u, err
}
