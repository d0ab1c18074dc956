package tools

import (
	"context"

	"github.com/spool-bot/spool/core/chat"
)

// unknownOutcomes is implemented by an [Approver] that knows the other turns of its thread.
type unknownOutcomes interface {
	// RepeatsUnknown returns why a call needs approval on account of an equal one
	// in another turn, or "". An error ends the run of the turn.
	RepeatsUnknown(ctx context.Context, tool, args string) (reason string, err error)
}

// findEqualUnknown notes a reason for approval if the call equals one whose outcome is unknown.
// Only a side effect that must not repeat reads the store.
func (v *invocation) findEqualUnknown(ctx context.Context) (err error) {
	earlier, known := v.Approver.(unknownOutcomes)
	if known && v.tool.mustNotRepeat() {
		// The arguments are cut as the journal cut those of the earlier call.
		v.unknownReason, err = earlier.RepeatsUnknown(ctx, v.tool.Name, chat.Prefix(v.asked.Args, maxArgs))
	}
	return err
}
