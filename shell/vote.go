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

// ruleOf returns today's rule for an approval. One that has lost its rule is the asker's to decide.
func ruleOf(cfg *config.Config, a *chat.Approval) *config.Approval {
	if rule := cfg.ApprovalOf(a.Rule); rule != nil {
		return rule
	}
	return &config.Approval{Quorum: 1, Self: true}
}

// MayVote reports whether the config lets someone approve a call, or deny it.
func MayVote(cfg *config.Config, a *chat.Approval, by chat.Sender, approve bool) bool {
	rule, own := ruleOf(cfg, a), a.Asker.Key() == by.Key()
	approver := own && !by.Program && len(rule.Approvers) == 0 || cfg.Roles.Include(rule.Approvers, by.Keys())
	return approver && (!own || !approve || rule.Self)
}

// vote takes "approve ID" or "deny ID [reason]", and authorises it by the config as it is now.
func (in *intake) vote(ctx context.Context) error {
	id, reason := firstWord(in.Text)
	a, err := in.o.Inbox.OpenApproval(ctx, strings.ToLower(strings.Trim(id, "`")))
	if err != nil {
		return err
	}
	now := time.Now()
	if a == nil || !now.Before(a.Expires) {
		return in.decline(ReasonClosed, in.say.NotOpen)
	}
	approve := in.Name == "approve"
	if !MayVote(in.o.Config, a, in.Sender, approve) {
		in.o.Log.Info("vote refused", "approval", a.ID, "user", in.Sender.ID)
		return in.decline("approver", in.say.NotApprover)
	}
	vote := &chat.Vote{Approval: a.ID, By: in.Sender, At: now, Approve: approve, Quorum: ruleOf(in.o.Config, a).Quorum}
	if !approve {
		vote.Reason = chat.Prefix(strings.Join(strings.Fields(reason), " "), maxReason)
	}
	in.commit, in.arrival.Vote = true, vote
	in.tell(string(in.say.Voted))
	return nil
}
