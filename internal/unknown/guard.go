package unknown

import (
	"context"
	"slices"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/repeat"
	"github.com/spool-bot/spool/internal/store"
)

// Reader is what [Reason] needs of a store.
type Reader interface {
	record.Reader
	// Thread is as for [store.Inbox].
	Thread(ctx context.Context, id chat.ThreadID) (chat.Thread, error)
	// Turn is as for [store.Archive].
	Turn(ctx context.Context, id chat.TurnID) (*store.Trace, error)
}

// Reason returns why a turn's call needs approval, if it equals one of another turn in the thread
// whose outcome is unknown, is still being verified, or was lately settled as done. Otherwise it returns "".
func Reason(ctx context.Context, from Reader, cfg *config.Config, turn chat.Request, tool, args string) (string, error) {
	identity := repeat.Identity(tool, args)
	// The intents come first, so that one which becomes a record meanwhile is found in one place or the other.
	other, err := parkedWithIntent(ctx, from, turn, identity)
	if err != nil {
		return "", err
	}
	earlier, err := calls.List(ctx, from, record.Owner{Thread: turn.Address.ThreadID()})
	if err != nil {
		return "", err
	}
	for _, c := range earlier {
		if c.Turn == turn.ID || c.Identity != identity {
			continue
		}
		if c.Done {
			return cfg.Messages.RepeatsSettled.With("tool", tool, "turn", string(c.Turn)), nil
		}
		other = c.Turn
	}
	if other == "" {
		return "", nil
	}
	return cfg.Messages.RepeatsUnknown.With("tool", tool, "turn", string(other)), nil
}

// parkedWithIntent returns another turn of the thread that has given way while a call with this identity has no outcome, or "".
// Such a call is being verified, or its sub-agent ran out of time. It has no record until it is unknown for good.
func parkedWithIntent(ctx context.Context, from Reader, turn chat.Request, identity string) (chat.TurnID, error) {
	thread, err := from.Thread(ctx, turn.Address.ThreadID())
	if err != nil {
		return "", err
	}
	equalIntent := func(step journal.Step) bool {
		return step.Call != nil && step.Call.Outcome == journal.Intended && repeat.Identity(step.Call.Tool, step.Call.Args) == identity
	}
	for _, other := range thread.Turns {
		// A turn that has been woken stays parked until the running one frees the thread.
		woken := other.Begun && !other.Job && turn.Job == ""
		if other.ID == turn.ID || !other.Waiting && !woken {
			continue
		}
		trace, err := from.Turn(ctx, other.ID)
		if err != nil {
			return "", err
		}
		if trace != nil && slices.ContainsFunc(trace.Steps, equalIntent) {
			return other.ID, nil
		}
	}
	return "", nil
}
