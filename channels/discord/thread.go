package discord

import (
	"context"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"
)

// chainTTL is how long a reply to a message still counts as part of that message's conversation.
const chainTTL = 30 * 24 * time.Hour

// OpenThread makes sure that the thread with the given id exists, and otherwise
// opens it on the message with that id, under the title that name gives.
// It reports false where the bot may not open one: the message then starts a
// reply chain, which is stored, so that the conversation never moves.
func (c *Client) OpenThread(ctx context.Context, channel, id string, name func(*Message) string) (bool, error) {
	if root, err := c.Chain(ctx, id); root != "" || err != nil {
		return false, err
	}
	if _, ok := c.channels.Get(id); ok {
		return true, nil
	}
	first, ok := c.recent.Get(id)
	if !ok {
		_, err := c.Channel(ctx, id)
		if !hasCode(err, discordgo.ErrCodeUnknownChannel) {
			return err == nil, err
		}
		first, err = c.Message(ctx, channel, id)
		if err != nil {
			return false, err
		}
	}
	var thread Channel
	err := c.call(ctx, http.MethodPost, path("channels", channel, "messages", id, "threads"), map[string]string{"name": name(first)}, &thread)
	switch {
	case err == nil:
		c.learn(thread)
		return true, nil
	case hasCode(err, discordgo.ErrCodeThreadAlreadyCreatedForThisMessage):
		return true, nil
	case ignoreRefusal(err) != nil, hasCode(err, discordgo.ErrCodeUnknownMessage, discordgo.ErrCodeUnknownChannel):
		return false, unsent("open a thread", err)
	}
	// Discord may refuse before it notices that someone else has opened the thread.
	if _, lookup := c.Channel(ctx, id); lookup == nil || ignoreRefusal(lookup) != nil {
		return lookup == nil, lookup
	}
	c.log.Info("cannot open a thread, so the answer is a reply", "chat", channel, "err", err)
	return false, c.Link(ctx, id, id)
}

// Chain returns the first message of the reply chain that a message was linked to, or "".
func (c *Client) Chain(ctx context.Context, message string) (string, error) {
	root, err := c.state.Get(ctx, c.key("chain/"+message))
	if err != nil {
		return "", unsent("read a reply chain", err)
	}
	return root, nil
}

// Link adds a message to the reply chain that starts at root, and renews the chain.
func (c *Client) Link(ctx context.Context, message, root string) error {
	err := c.state.Put(ctx, c.key("chain/"+root), root, chainTTL)
	if err == nil && message != root {
		err = c.state.Put(ctx, c.key("chain/"+message), root, chainTTL)
	}
	if err != nil {
		return unsent("store a reply chain", err)
	}
	return nil
}
