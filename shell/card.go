package shell

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/cardtext"
)

// Card returns an approval in Markdown. No word of it is a model's but the arguments, which are shown whole.
func Card(cfg *config.Config, a *chat.Approval) string {
	say := &cfg.Messages
	var who []string
	var reason string
	for _, v := range a.Deciders() {
		who, reason = append(who, person(v.By, a.To)), v.Reason
	}
	facts := []string{"who", strings.Join(who, ", "), "time", formatTime(cfg, a.Closed), "reason", chat.Literal(cardtext.Defuse(reason))}
	var state string
	switch a.State {
	case chat.ApprovalOpen:
		state = say.CardOpen.With("id", a.ID, "votes", strconv.Itoa(len(a.Votes)), "quorum", strconv.Itoa(a.Quorum), "expires", formatTime(cfg, a.Expires))
	case chat.ApprovalGranted:
		state = say.Approved.With(facts...)
	case chat.ApprovalDenied:
		state = say.Denied.With(facts...)
	case chat.ApprovalExpired:
		state = say.Expired.With(facts...)
	case chat.ApprovalWithdrawn:
		state = say.Withdrawn.With(facts...)
	}
	for _, why := range slices.Backward(a.Reasons) {
		state = chat.Literal(cardtext.Defuse(why)) + "\n\n" + state
	}
	return say.Card.With("tool", chat.Literal(a.Tool), "asker", person(a.Asker, a.To)) + "\n\n```\n" + cardtext.Arguments(a.Args) + "\n```\n\n" + state
}

// formatTime returns a time as the chat shows it.
func formatTime(cfg *config.Config, t time.Time) string {
	return t.In(cfg.Timezone).Format("2006-01-02 15:04 MST")
}

func (s *Shell) buttons(a *chat.Approval) []Button {
	if a.State != chat.ApprovalOpen {
		return nil
	}
	say := &s.o.Config.Messages
	return []Button{
		{Label: string(say.Approve), Data: pressData(verbApprove, a.ID)},
		{Label: string(say.Deny), Data: pressData(verbDeny, a.ID), Danger: true},
	}
}

// person names someone together with their id, since anyone can take any name. A visitor's id would tell the visitor nothing.
func person(s chat.Sender, shownIn chat.Address) string {
	if s.Label() == s.ID || s.Visitor() && shownIn.Channel == s.Channel {
		return chat.Literal(s.Label())
	}
	return chat.Literal(cardtext.Defuse(s.Label()) + " (" + s.ID + ")")
}
