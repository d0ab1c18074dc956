package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/spool-bot/spool/core/journal"
)

// Wait implements [tools.Waiter]. A trial has no turn to park, and its calls are real, so it sits the time out.
func (t *standInTurn) Wait(ctx context.Context, path journal.Path, kind journal.WaitKind, until time.Time) journal.Wait {
	if t.trace != nil {
		t.mu.Lock()
		_, _ = fmt.Fprintf(t.trace, "waiting %v (%s)\n", time.Until(until).Round(time.Second), kind)
		t.mu.Unlock()
	}
	wait := journal.Wait{Kind: kind, Until: until, State: journal.WaitTimedOut}
	select {
	case <-time.After(time.Until(until)):
	case <-ctx.Done():
		wait.State = journal.WaitWithdrawn
	}
	t.Note(journal.Step{Path: path, Wait: &wait})
	return wait
}
