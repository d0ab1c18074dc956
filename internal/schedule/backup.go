package schedule

import (
	"context"
	"time"

	"github.com/spool-bot/spool/internal/store"
)

// Skip has every occurrence of a schedule or reminder until a time count as run. No scheduler may be running.
func Skip(ctx context.Context, state store.State, until time.Time) error {
	const configuredPrefix = "schedule:"
	entries, err := state.List(ctx, configuredPrefix)
	if err != nil {
		return err
	}
	reminders, err := readReminders(ctx, state)
	if err != nil {
		return err
	}
	cursors := map[string]cursor{}
	for name := range entries {
		cursors[configuredPrefix+name] = cursor{}
	}
	for _, r := range reminders {
		cursors[cursorPrefix+r.ID] = cursor{r.Request.At, r.Request.At}
	}
	for key, c := range cursors {
		if _, err := load(ctx, state, key, &c); err != nil {
			return err
		}
		if c.Upto.Before(until) {
			c.Upto = until
		}
		if err := save(ctx, state, key, c); err != nil {
			return err
		}
	}
	return nil
}
