package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/policy"
	"github.com/spool-bot/spool/shell"
)

// Describe implements [shell.Directory].
func (s *Shell) Describe(ctx context.Context, sender chat.Sender, _ string) (chat.Sender, error) {
	if sender.Bot && strings.HasPrefix(sender.ID, "B") {
		// An integration without a user has no profile, so its event is all there is.
		return sender, nil
	}
	profile, err := s.client.Profile(ctx, sender.ID)
	if err != nil {
		return sender, err
	}
	if profile == nil {
		// An event can show that someone is of another workspace, but never that they are no guest of this one.
		sender.Guest = true
	} else {
		sender.Name, sender.Email, sender.Bot = cmp.Or(profile.Name, sender.Name), profile.Email, sender.Bot || profile.Bot
		sender.Guest = profile.Restricted || (sender.Guest || profile.Foreign) && !profile.Joined
		sender.Departed = profile.Deactivated
	}
	var known bool
	if policy.GroupsNeeded(ctx) {
		sender.Groups, known, err = s.client.KnownGroups(ctx, sender.ID)
	}
	sender.GroupsUnknown = !known
	return sender, err
}

// Before implements [shell.Historian].
func (s *Shell) Before(ctx context.Context, e shell.Event, limit int) ([]chat.Remark, error) {
	at := e.Address
	if at.Thread == "" || at.Thread == at.Message || limit <= 0 {
		return nil, nil
	}
	thread, err := s.client.Replies(ctx, at.Chat, at.Thread, at.Message)
	if err != nil {
		return nil, err
	}
	thread = slices.DeleteFunc(thread, func(m slack.Message) bool {
		return m.TS == at.Message || !s.spoken(m) && (m.TS != at.Thread || !s.client.Self().Wrote(m)) || body(m) == ""
	})
	var remarks []chat.Remark
	for _, m := range thread[max(0, len(thread)-limit):] {
		sender, err := s.Describe(ctx, s.writer(m), e.Server)
		if err != nil {
			return nil, err
		}
		text, _ := cutMention(body(m), s.client.Self().User)
		remarks = append(remarks, chat.Remark{Sender: sender, Text: s.typed(ctx, text)})
	}
	return remarks, nil
}
