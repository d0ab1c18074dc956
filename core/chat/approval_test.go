package chat_test

import (
	"testing"

	"github.com/spool-bot/spool/core/chat"
)

func TestCast(t *testing.T) {
	yes := func(who string, at, quorum int) chat.Vote {
		return chat.Vote{By: person(who), At: minute(at), Approve: true, Quorum: quorum}
	}
	no := func(who string, at int) chat.Vote { return chat.Vote{By: person(who), At: minute(at)} }
	const expires = 30
	for _, tt := range []struct {
		name     string
		votes    []chat.Vote
		state    chat.ApprovalState
		closed   int
		deciders []string
	}{
		{"one of one", []chat.Vote{yes("ann", 1, 1)}, chat.ApprovalGranted, 1, []string{"ann"}},
		{"two of two", []chat.Vote{yes("ann", 1, 2), yes("bob", 2, 2)}, chat.ApprovalGranted, 2, []string{"ann", "bob"}},
		{"one person twice", []chat.Vote{yes("ann", 1, 2), yes("ann", 2, 2)}, chat.ApprovalOpen, 0, nil},
		{"the quorum was raised", []chat.Vote{yes("ann", 1, 2), yes("bob", 2, 3)}, chat.ApprovalOpen, 0, nil},
		{"the quorum was lowered", []chat.Vote{yes("ann", 1, 2), yes("ann", 2, 1)}, chat.ApprovalGranted, 2, []string{"ann"}},
		{"one denial decides", []chat.Vote{yes("ann", 1, 2), no("bob", 2)}, chat.ApprovalDenied, 2, []string{"bob"}},
		{"a change of mind", []chat.Vote{yes("ann", 1, 2), no("ann", 2)}, chat.ApprovalDenied, 2, []string{"ann"}},
		{"after the decision", []chat.Vote{yes("ann", 1, 1), no("bob", 2)}, chat.ApprovalGranted, 1, []string{"ann"}},
		{"at the deadline", []chat.Vote{yes("ann", expires, 1)}, chat.ApprovalExpired, expires, nil},
		{"a late denial", []chat.Vote{no("ann", expires+5)}, chat.ApprovalExpired, expires, nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			a := chat.Approval{State: chat.ApprovalOpen, Quorum: 2, Expires: minute(expires)}
			for _, v := range tt.votes {
				a.Cast(v)
			}
			var deciders []string
			for _, v := range a.Deciders() {
				deciders = append(deciders, v.By.ID)
			}
			equal(t, "state", a.State, tt.state)
			equal(t, "deciders", deciders, tt.deciders)
			if tt.state != chat.ApprovalOpen {
				a.Close(chat.ApprovalWithdrawn, minute(59))
				equal(t, "state after a withdrawal", a.State, tt.state)
				equal(t, "closed", a.Closed, minute(tt.closed))
			}
		})
	}
}

func TestOnlyPreviewsAndOpenCardsWillBeRevised(t *testing.T) {
	a := chat.Approval{Turn: "t", PostID: "p", To: chat.ParseAddress("work:C1"), State: chat.ApprovalOpen}
	card := a.Card()
	equal(t, "card", card, chat.Post{ID: "p", To: a.To, Turn: "t", Card: &a})
	a.Close(chat.ApprovalWithdrawn, minute(0))
	equal(t, "the card from before", card.Open(), true)
	equal(t, "the closed card", a.Card().Open(), false)
	equal(t, "a preview", chat.Post{Preview: true}.Open(), true)
	equal(t, "an answer", chat.Post{Text: "x"}.Open(), false)
}
