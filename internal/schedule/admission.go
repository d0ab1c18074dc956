package schedule

import (
	"context"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/policy"
)

// admitReminder reports whether a reminder's owner would be admitted if they wrote in its chat now.
// Admission and roles follow from groups, which the owner may have left, so it brings those up to date.
func (s *Scheduler) admitReminder(ctx context.Context, r *chat.Request) bool {
	if len(r.Sender.Groups) > 0 && s.cfg.Channels[r.Address.Channel] != nil {
		groups, err := s.chats.Groups(ctx, r.Address, r.Sender.ID)
		if err != nil {
			s.log.Warn("cannot look a reminder's owner up, so it runs without the roles of their groups", "schedule", r.Schedule, "err", err)
			// The stored groups decide, or a failed lookup would drop the reminder without a word.
			admitted := policy.AdmitRequest(s.cfg, *r) == policy.Admitted
			r.Sender.Groups = nil
			return admitted
		}
		r.Sender.Groups = groups
	}
	return policy.AdmitRequest(s.cfg, *r) == policy.Admitted
}
