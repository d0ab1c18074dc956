package shell

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/policy"
)

// MayVote reports whether the config lets someone approve a call, or deny it.
//
// Deprecated: The shell authorises each vote itself.
func MayVote(cfg *config.Config, a *chat.Approval, by chat.Sender, approve bool) bool {
	return policy.MayVote(cfg, a, by, approve)
}

// vote takes "approve ID" or "deny ID [reason]", and authorises it by the config as it is now.
func (in *intake) vote(ctx context.Context) error {
	id, reason := firstWord(in.Text)
	a, err := in.o.Inbox.OpenApproval(ctx, strings.ToLower(strings.Trim(id, "`")))
	if err != nil {
		return err
	}
	decision := policy.Decision{By: in.Sender, Approve: in.Name == "approve", Reason: reason}
	vote, err := policy.Vote(in.o.Config, a, decision, time.Now())
	if errors.Is(err, policy.ErrClosed) {
		return in.decline(ReasonClosed, in.say.NotOpen)
	}
	if err != nil {
		in.o.Log.Info("vote refused", "approval", a.ID, "user", in.Sender.ID)
		return in.decline("approver", in.say.NotApprover)
	}
	in.commit, in.arrival.Vote = true, vote
	in.tell(string(in.say.Voted))
	return nil
}
