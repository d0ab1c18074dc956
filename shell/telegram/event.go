package telegram

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spool-bot/spool/channels/telegram"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/shell"
)

// receive passes on the events in an update, if there are any.
func (s *Shell) receive(ctx context.Context, u *telegram.Update, handle shell.Handler) (aside string, err error) {
	user, as := author(u)
	if user.ID == s.client.Me().ID || user.ID == 0 && as == nil || u.Chat.ID == 0 {
		return "", nil
	}
	e := shell.Event{
		Address: chat.Address{Channel: s.cfg.Name, Chat: u.Place.Chat, Thread: u.Place.Topic, Message: u.Place.Message, Direct: u.Chat.Type == "private"},
		Sender:  s.sender(user, as),
	}
	current := formatID(u.Chat.ID)
	if current != u.Place.Chat {
		e.Aliases = []string{current}
	}
	e.Key = "telegram:" + formatID(s.client.Me().ID) + ":" + current + ":"

	switch {
	case u.Message != nil:
		if !s.read(u, &e) {
			return "", nil
		}
		return handle(ctx, e)
	case u.Press != nil:
		e.Kind, e.Text, e.Private, e.At = shell.KindPress, u.Press.Data, true, time.Now()
		e.Key += "press:" + u.Press.ID
		return handle(ctx, e)
	default:
		return "", s.react(ctx, u.Reaction, e, handle)
	}
}

// author returns who caused an update, and the chat that they acted as, if any.
func author(u *telegram.Update) (telegram.User, *telegram.Chat) {
	switch {
	case u.Message != nil:
		return u.Message.From, u.Message.SenderChat
	case u.Press != nil:
		return u.Press.From, nil
	default:
		return u.Reaction.User, u.Reaction.ActorChat
	}
}

// sender is the chat where someone acts as one: the user is then a placeholder that all such people share.
func (s *Shell) sender(user telegram.User, as *telegram.Chat) chat.Sender {
	if as != nil {
		return chat.Sender{Channel: s.cfg.Name, ID: formatID(as.ID), Name: as.Title}
	}
	name := user.FirstName
	if user.LastName != "" {
		name += " " + user.LastName
	}
	return chat.Sender{Channel: s.cfg.Name, ID: formatID(user.ID), Name: name, Bot: user.IsBot}
}

// read completes the event for a message or an album. It reports false for a service message, or another bot's command.
func (s *Shell) read(u *telegram.Update, e *shell.Event) bool {
	me, m := s.client.Me(), u.Message
	id, parts := formatID(m.ID), []*telegram.Message{m}
	if u.Album != nil {
		id, parts = u.Album.ID, u.Album.Parts
	}
	var w parsedText
	written := false
	for _, part := range parts {
		e.Forwarded = e.Forwarded || bool(part.Forwarded || part.ViaBot || part.ExternalReply)
		if f, ok := part.File(); ok {
			e.Attachments = append(e.Attachments, chat.Attachment{Ref: f.Ref, Name: f.Name, Size: f.Size})
		}
		// Each part of an album can have a caption.
		switch text, entities := part.Content(); {
		case text == "":
		case written:
			more := parse(text, entities, me)
			w.text, w.mentioned = strings.TrimSpace(w.text+"\n"+more.text), w.mentioned || more.mentioned
		default:
			w, written = parse(text, entities, me), true
		}
	}
	if w.otherBot || !written && e.Attachments == nil {
		return false
	}
	e.Key += id
	e.At, e.Text, e.Mentioned = time.Unix(m.Date, 0), w.text, w.mentioned
	e.MidThread = m.InTopic
	e.Sender.Bot = e.Sender.Bot || m.AutoForward

	e.Quote = m.Quote.Text
	// Every message in a topic that replies to nothing else replies to the topic's creation.
	if to := m.ReplyTo; to != nil && !to.TopicCreated {
		e.Mentioned = e.Mentioned || to.From.ID == me.ID
		e.Forwarded = e.Forwarded || bool(to.Forwarded || to.ViaBot)
		// A message that was sent as a chat has a bot as its placeholder.
		e.QuotesBot = to.AutoForward || to.From.IsBot && to.From.ID != me.ID && to.SenderChat == nil
		if e.Quote == "" {
			e.Quote, _ = to.Content()
		}
	}

	switch {
	case w.command == "start" && w.text == "" && e.Address.Direct:
		e.Kind = shell.KindOpened
	case w.command != "":
		e.Kind, e.Name = shell.KindCommand, w.command
	}
	return true
}

// react passes on an event for each emoji that was added.
func (s *Shell) react(ctx context.Context, r *telegram.Reaction, e shell.Event, handle shell.Handler) error {
	e.Kind, e.At = shell.KindReaction, time.Unix(r.Date, 0)
	key := e.Key + formatID(r.MessageID) + ":" + e.Sender.ID + ":" + formatID(r.Date) + ":"
	for _, emoji := range r.New {
		if emoji.Text == "" || slices.Contains(r.Old, emoji) {
			continue
		}
		e.Key, e.Name = key+emoji.Text, s.asRouted(emoji.Text)
		if _, err := handle(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// asRouted spells an emoji as the routes do. Keyboards add a variation selector that Telegram leaves out.
func (s *Shell) asRouted(emoji string) string {
	for _, route := range s.cfg.Routes {
		if strings.ReplaceAll(route.Reaction, "\ufe0f", "") == emoji {
			return route.Reaction
		}
	}
	return emoji
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }
