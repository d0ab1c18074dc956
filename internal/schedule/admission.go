package schedule

import (
	"context"
	"fmt"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/policy"
)

// admitReminder reports whether a reminder's owner would be admitted if they wrote in its chat now.
// It brings the owner up to date, as they may have joined or left a group, or lost their account.
// Its error means that the answer depends on a lookup that has failed, so the reminder must wait.
func (s *Scheduler) admitReminder(ctx context.Context, r *chat.Request) (bool, error) {
	admitted := func() bool { return policy.AdmitRequest(s.cfg, *r) == policy.Admitted }
	if s.cfg.Channels[r.Address.Channel] == nil {
		return admitted(), nil
	}
	owner, err := s.chats.CurrentSender(ctx, *r)
	if err == nil {
		r.Sender = owner
		return !owner.Departed && admitted(), nil
	}
	r.Sender.GroupsUnknown = false
	if !admitted() {
		return false, nil
	}
	r.Sender.Groups, r.Sender.GroupsUnknown = nil, true
	if !admitted() {
		return false, fmt.Errorf("look its owner up: %w", err)
	}
	s.log.Warn("cannot look a reminder's owner up, so it runs without the roles of their groups", "schedule", r.Schedule, "err", err)
	return true, nil
}
