package policy

import (
	"errors"
	"strings"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
)

// maxReason is how many bytes of the reason for a denial are kept.
const maxReason = 500

// The errors of [Vote].
var (
	ErrClosed      = errors.New("the approval is no longer open")
	ErrNotApprover = errors.New("the approval's rule does not let this person decide it")
)

// Decision is what a person asks to have done with an approval.
type Decision struct {
	By      chat.Sender
	Approve bool
	// Reason is kept only for a denial.
	Reason string
}

// Vote authorises a decision, and returns the vote to commit. The approval is nil if the store has no such open one.
func Vote(cfg *config.Config, a *chat.Approval, d Decision, now time.Time) (*chat.Vote, error) {
	if a == nil || !now.Before(a.Expires) {
		return nil, ErrClosed
	}
	if !MayVote(cfg, a, d.By, d.Approve) {
		return nil, ErrNotApprover
	}
	vote := &chat.Vote{Approval: a.ID, By: d.By, At: now, Approve: d.Approve, Quorum: RuleOf(cfg, a).Quorum, PersonOf: cfg.PersonOf}
	if !d.Approve {
		oneLine := strings.Join(strings.Fields(cfg.Scrub(d.Reason)), " ")
		vote.Reason = chat.Prefix(oneLine, maxReason)
	}
	return vote, nil
}

// MayVote reports whether the config lets someone approve a call, or deny it.
func MayVote(cfg *config.Config, a *chat.Approval, by chat.Sender, approve bool) bool {
	rule := RuleOf(cfg, a)
	if approve && !rule.Self && cfg.PersonOf(a.Asker.Key()) == cfg.PersonOf(by.Key()) {
		return false
	}
	if len(rule.Approvers) == 0 {
		// Linking accounts grants nothing, so the asker's other accounts do not count here.
		return a.Asker.Key() == by.Key() && !by.Program
	}
	return cfg.Roles.Include(rule.Approvers, by.Keys())
}

// Approvers returns the people, groups and roles that may decide an approval, as the config writes them.
func Approvers(cfg *config.Config, a *chat.Approval) []string {
	if approvers := RuleOf(cfg, a).Approvers; len(approvers) > 0 {
		return approvers
	}
	return []string{a.Asker.Key()}
}

// RuleOf returns today's rule for an approval. One that has lost its rule is the asker's to decide.
func RuleOf(cfg *config.Config, a *chat.Approval) *config.Approval {
	if rule := cfg.ApprovalOf(a.Rule); rule != nil {
		return rule
	}
	return &config.Approval{Quorum: 1, Self: true}
}
