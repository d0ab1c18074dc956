package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

const (
	reminderPrefix = "reminder:"
	cursorPrefix   = "reminded:"
	// reminderCatchUp is how late a repeating reminder may come. A single one comes however late.
	reminderCatchUp = time.Hour
)

// reminder is a turn that someone has asked to have later, in their own name and thread. Its JSON names are part of the stored format.
type reminder struct {
	ID string `json:"id"`
	// Request has the time at which it was set.
	Request chat.Request `json:"request"`
	// One of At and Cron is set.
	At   time.Time `json:"at,omitzero"`
	Cron string    `json:"cron,omitempty"`
	Zone string    `json:"zone"`
}

// times returns the zone in which a reminder is read, and the function that gives its next occurrence.
func (r reminder) times() (*time.Location, func(after time.Time) time.Time, error) {
	zone, err := time.LoadLocation(r.Zone)
	if err != nil {
		return nil, nil, fmt.Errorf("%.64q is no zone such as Europe/Berlin", r.Zone)
	}
	if r.Cron != "" {
		cron, err := config.ParseCron(r.Cron, zone)
		return zone, cron.Next, err
	}
	return zone, func(after time.Time) (next time.Time) {
		if r.At.After(after) {
			next = r.At
		}
		return next
	}, nil
}

// readReminders returns them oldest first, with an error for any that it had to leave out.
func readReminders(ctx context.Context, state store.State) (all []reminder, err error) {
	entries, err := state.List(ctx, reminderPrefix)
	for id, text := range entries {
		var r reminder
		if damaged := json.Unmarshal([]byte(text), &r); damaged != nil {
			err = errors.Join(err, fmt.Errorf("reminder %s: %w", id, damaged))
			continue
		}
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b reminder) int { return cmp.Or(a.Request.At.Compare(b.Request.At), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

func remove(ctx context.Context, state store.State, id string) error {
	if err := state.Put(ctx, reminderPrefix+id, "", -1); err != nil {
		return err
	}
	return state.Put(ctx, cursorPrefix+id, "", -1)
}

// Forget removes the reminders that were set in a thread by a person, and
// returns how many. An empty thread or [chat.Sender.Key] stands for any.
func Forget(ctx context.Context, state store.State, thread chat.ThreadID, person string) (removed int, err error) {
	all, err := readReminders(ctx, state)
	for _, r := range all {
		if (thread == "" || r.Request.Address.ThreadID() == thread) && (person == "" || r.Request.Sender.Key() == person) {
			if err := remove(ctx, state, r.ID); err != nil {
				return removed, err
			}
			removed++
		}
	}
	return removed, err
}

func (s *Scheduler) reminderTimers(ctx context.Context) (timers []timer, err error) {
	if !s.reminders {
		return nil, nil
	}
	all, err := readReminders(ctx, s.state)
	for _, r := range all {
		_, next, unreadable := r.times()
		if unreadable != nil {
			s.log.Warn("cannot read a reminder's time", "reminder", r.ID, "err", unreadable)
			continue
		}
		t := timer{
			key: cursorPrefix + r.ID, since: r.Request.At, catchUp: reminderCatchUp, single: r.Cron == "", request: r.Request,
			next:   func(_, after time.Time) time.Time { return next(after) },
			retire: func(ctx context.Context) error { return remove(ctx, s.state, r.ID) },
		}
		t.request.Input = "[A reminder that I set earlier] " + r.Request.Input
		timers = append(timers, t)
	}
	return timers, err
}
