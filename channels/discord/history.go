package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strconv"
)

const historyPage = 100

// Message reads one message.
func (c *Client) Message(ctx context.Context, channel, id string) (*Message, error) {
	var raw json.RawMessage
	if err := c.get(ctx, path("channels", channel, "messages", id), &raw); err != nil {
		return nil, unsent("read a message", err)
	}
	m, err := decodeEvent[Message](raw)
	if err != nil {
		return nil, refusal("read a message: %w", err)
	}
	return m, nil
}

// Before returns up to 100 messages that came just before one, or with id "" the
// latest, oldest first, and whether they reach back to the channel's start.
func (c *Client) Before(ctx context.Context, channel, id string) (messages []*Message, whole bool, err error) {
	messages, next, err := c.page(ctx, channel, "before", id)
	return messages, next == "", err
}

// after yields all of a channel's messages that are newer than id, oldest first. An error ends it.
func (c *Client) after(ctx context.Context, channel, id string) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		for {
			messages, next, err := c.page(ctx, channel, "after", id)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, m := range messages {
				if !yield(m, nil) {
					return
				}
			}
			if compareIDs(next, id) <= 0 {
				return
			}
			id = next
		}
	}
}

// page reads messages, oldest first, and skips any that cannot be decoded.
// If the page was full, next is the newest id in it.
func (c *Client) page(ctx context.Context, channel, side, id string) (messages []*Message, next string, err error) {
	query := url.Values{"limit": {strconv.Itoa(historyPage)}}
	if id != "" {
		query.Set(side, id)
	}
	var page []json.RawMessage
	if err := c.get(ctx, path("channels", channel, "messages")+"?"+query.Encode(), &page); err != nil {
		return nil, "", fmt.Errorf("read history: %w", err)
	}
	for _, raw := range page {
		m, err := decodeEvent[Message](raw)
		if len(page) == historyPage && isID(m.ID) {
			next = newest(next, m.ID)
		}
		if err != nil {
			c.log.Warn("skipping a message that cannot be decoded", "chat", channel, "err", err)
			continue
		}
		messages = append(messages, m)
	}
	slices.SortFunc(messages, func(a, b *Message) int { return compareIDs(a.ID, b.ID) })
	return messages, next, nil
}
