package turn

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/store"
)

// Approval implements [tools.Approver]. A new approval is stored by the commit
// that suspends the turn, so no decision can come before the turn waits for it.
// Its time runs from then too: until then, Expires is its timeout after the zero time.
func (u *run) Approval(path journal.Path, tool *tools.Tool, args string, rule *config.Approval) *chat.Approval {
	u.mu.Lock()
	defer u.mu.Unlock()
	here := func(a chat.Approval) bool { return a.Path == string(path) && a.State != chat.ApprovalWithdrawn }
	var a chat.Approval
	if i := slices.IndexFunc(u.awaited, here); i >= 0 {
		return new(u.awaited[i]) // A sub-agent that is tried again comes by twice.
	} else if i := slices.IndexFunc(u.claim.Approvals, here); i >= 0 {
		a = u.claim.Approvals[i]
	} else if rule == nil {
		return nil
	} else {
		a = chat.Approval{
			ID: chat.NewApprovalID(), Turn: u.claim.ID, Path: string(path), Tool: tool.Name, Rule: tool.Rule, Args: args, Asker: u.claim.Sender,
			To: u.claim.Address, Quorum: rule.Quorum, Expires: time.Time{}.Add(rule.Timeout), State: chat.ApprovalOpen,
		}
		if a.PostID = a.ID; rule.To != "" {
			a.To = chat.ParseAddress(rule.To)
		}
	}
	if a.State == chat.ApprovalOpen {
		u.awaited = append(u.awaited, a)
	}
	return &a
}

// suspend posts the new cards and gives up the thread. The first card for the
// asker's own thread takes the place of the preview; failing one, a notice does.
func (u *run) suspend(slot chat.Post) error {
	var posts []chat.Post
	var called []string
	filled := false
	u.awaited = slices.DeleteFunc(u.awaited, u.abandoned)
	for i := range u.awaited {
		a := &u.awaited[i]
		if called = append(called, a.Tool); u.claim.Approval(a.ID) != nil {
			continue
		}
		a.Expires = time.Now().Add(a.Expires.Sub(time.Time{}))
		card := a.Card()
		if !filled && a.To == slot.To {
			a.PostID, filled = slot.ID, true
			card = a.Card()
			card.Loading = slot.Loading
		}
		posts = append(posts, card)
	}
	if !filled {
		slot.Text = u.Config.Messages.Waiting.With("tools", names(called))
		posts = append(posts, slot)
	}
	err := u.commit(func(ctx context.Context, c store.Claim, p store.Progress) error {
		return u.Queue.Suspend(ctx, c, p, u.awaited)
	}, posts...)
	if err != nil {
		return err
	}
	for _, a := range u.awaited {
		u.expiry.set(a.Expires)
	}
	u.log(slog.LevelInfo, "turn waits for approval", "tools", called)
	return nil
}

// abandoned reports whether an approval stands under a call that has ended without it, as a sub-agent does at its timeout.
func (u *run) abandoned(a chat.Approval) bool {
	for i, r := range a.Path {
		if above := u.steps[journal.Path(a.Path[:i])].Call; r == '.' && above != nil && above.Outcome != journal.Intended {
			return true
		}
	}
	return false
}
