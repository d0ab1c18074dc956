package telegram

import (
	"context"
	"encoding/json"
	"strings"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"github.com/spool-bot/spool/channels"
)

// React sets the bot's reaction to at.Message. Telegram takes only some emoji, and none with a variation selector.
func (c *Client) React(ctx context.Context, at Place, emoji string) error {
	reaction := `[{"type":"emoji","emoji":` + encode(strings.ReplaceAll(emoji, "\uFE0F", "")) + `}]`
	return c.inChat(ctx, at.Chat, func(current string) error {
		_, err := c.call(ctx, channels.CallTimeout, "setMessageReaction", tgbotapi.Params{"chat_id": current, "message_id": at.messageNumber(current), "reaction": reaction})
		return err
	})
}

// Member returns someone who is or was in a chat.
func (c *Client) Member(ctx context.Context, chat, user string) (User, error) {
	var member struct {
		User User `json:"user"`
	}
	err := c.inChat(ctx, chat, func(current string) error {
		result, err := c.call(ctx, channels.CallTimeout, "getChatMember", tgbotapi.Params{"chat_id": current, "user_id": user})
		if err != nil {
			return err
		}
		return json.Unmarshal(result, &member)
	})
	return member.User, err
}
