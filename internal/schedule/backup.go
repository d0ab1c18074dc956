package schedule

import (
	"context"
	"time"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// Skip has every occurrence of a schedule or reminder until a time count as run. No scheduler may be running.
func Skip(ctx context.Context, st store.Store, until time.Time) error {
	if err := skipSchedules(ctx, st.State(), until); err != nil {
		return err
	}
	return skipReminders(ctx, st, until)
}

func skipSchedules(ctx context.Context, state store.State, until time.Time) error {
	entries, err := state.List(ctx, schedulePrefix)
	if err != nil {
		return err
	}
	for name := range entries {
		c, _, err := loadCursor(ctx, state, schedulePrefix+name)
		if err != nil {
			return err
		}
		if c.Upto.Before(until) {
			c.Upto = until
		}
		if err := saveCursor(ctx, state, schedulePrefix+name, c); err != nil {
			return err
		}
	}
	return nil
}

func skipReminders(ctx context.Context, records store.Records, until time.Time) error {
	var changes []chat.RecordChange
	for stored, err := range records.DueRecords(ctx, string(reminders), until) {
		if err != nil {
			return err
		}
		r, err := reminders.Decode(stored)
		if err != nil {
			return err
		}
		var next time.Time
		if r.Cron != "" {
			next = until.Add(time.Nanosecond) // The scheduler moves this on to the next occurrence.
		}
		changes = append(changes, reschedule(stored, next))
	}
	return records.ChangeRecords(ctx, changes...)
}
