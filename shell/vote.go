package shell

import (
	"context"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
)

// maxReason is how many bytes of the reason for a denial are kept.
const maxReason = 500

// vote takes "approve ID" or "deny ID [reason]", and authorises it by the config as it is now.
func (in *intake) vote(ctx context.Context) error {
	id, reason := firstWord(in.Text)
	a, err := in.o.Inbox.OpenApproval(ctx, strings.ToLower(strings.Trim(id, "`")))
	if err != nil {
		return err
	}
	now := time.Now()
	if a == nil || !now.Before(a.Expires) {
		in.tell(string(in.say.NotOpen))
		return nil
	}
	rule := in.o.Config.ApprovalOf(a.Rule)
	if rule == nil {
		rule = &config.Approval{Quorum: 1, Self: true}
	}
	own, approve := a.Asker.Key() == in.Sender.Key(), in.Name == "approve"
	approver := own && len(rule.Approvers) == 0 || in.o.Config.Roles.Include(rule.Approvers, in.Sender.Keys())
	if !approver || own && approve && !rule.Self {
		in.o.Log.Info("vote refused", "approval", a.ID, "user", in.Sender.ID)
		in.tell(string(in.say.NotApprover))
		return nil
	}
	vote := &chat.Vote{Approval: a.ID, By: in.Sender, At: now, Approve: approve, Quorum: rule.Quorum}
	if !approve {
		vote.Reason = chat.Prefix(strings.Join(strings.Fields(reason), " "), maxReason)
	}
	in.commit, in.arrival.Vote = true, vote
	in.tell(string(in.say.Voted))
	return nil
}
