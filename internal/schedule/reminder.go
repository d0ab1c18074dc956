package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/panics"
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/storewait"
)

// reminders holds a record for each reminder, under its id, owned by the person who set it and by its thread.
// Every occurrence before the record's due time has been run or skipped.
const reminders record.Kind[reminder] = "reminders"

const (
	// reminderPrefix and a reminder's id are the [chat.Request.Schedule] of its turns.
	reminderPrefix = "reminder:"
	// firedPrefix and a reminder's id start the keys of the arrivals that run it. Stores remember those keys, so it cannot change.
	firedPrefix = "reminded:"
	// reminderCatchUp is how late a repeating reminder may come. A single one comes however late.
	reminderCatchUp = time.Hour
	// unreadableRetry is how long a reminder that cannot be read, or that panics, is put off, so that it is not due at every tick.
	unreadableRetry = time.Hour
	// maxBatch is the most reminders that are passed over in one commit.
	maxBatch = 500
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

// remindersOf returns a person's reminders, oldest first.
func (s *Scheduler) remindersOf(ctx context.Context, person string) ([]reminder, error) {
	own, err := reminders.List(ctx, s.store, record.Owner{Person: person})
	slices.SortFunc(own, func(a, b reminder) int { return cmp.Or(a.Request.At.Compare(b.Request.At), cmp.Compare(a.ID, b.ID)) })
	return own, err
}

// saveReminder stores a new reminder, which is first due at a time.
func (s *Scheduler) saveReminder(ctx context.Context, r reminder, due time.Time) error {
	put, err := reminders.Put(chat.Record{Key: r.ID, Person: r.Request.Sender.Key(), Thread: r.Request.Address.ThreadID(), Due: due}, r)
	if err != nil {
		return err
	}
	return s.changeReminder(ctx, put)
}

// changeReminder commits what the tool was asked for, and waits for a store that takes no writes. An error is worded for the model.
func (s *Scheduler) changeReminder(ctx context.Context, change chat.RecordChange) error {
	err := storewait.Write(ctx, func() error { return s.store.ChangeRecords(ctx, change) })
	if err != nil {
		return errors.New("the change could not be stored")
	}
	return nil
}

// decodeReminder returns the reminder in a record and, if it repeats, the function that gives its next occurrence.
func decodeReminder(stored chat.Record) (r reminder, after func(time.Time) time.Time, err error) {
	r, err = reminders.Decode(stored)
	if err != nil || r.Cron == "" {
		return r, nil, err
	}
	_, after, err = r.times()
	return r, after, err
}

// reschedule returns the change that makes a reminder due at a time or, given the zero time, deletes it.
// It does not bring back one that has been cancelled or erased since it was read.
func reschedule(stored chat.Record, next time.Time) chat.RecordChange {
	if next.IsZero() {
		return reminders.Delete(stored.Key)
	}
	stored.Due = next
	return chat.RecordChange{Record: stored, IfPresent: true}
}

// runReminders runs the reminders that are due, and returns when the next one is, or the zero time.
// One that fails stays due, and does not hold up the others.
func (s *Scheduler) runReminders(ctx context.Context, now time.Time) (time.Time, error) {
	var passedOver []chat.RecordChange
	var failure error
	for stored, err := range s.store.DueRecords(ctx, string(reminders), now) {
		if err != nil {
			return time.Time{}, err
		}
		change, committed, err := s.runReminder(ctx, stored, now)
		switch {
		case panics.Is(err):
			passedOver = append(passedOver, reschedule(stored, now.Add(unreadableRetry)))
		case err != nil:
			failure = cmp.Or(failure, fmt.Errorf("reminder %s: %w", stored.Key, err))
		case !committed:
			passedOver = append(passedOver, change)
		}
	}
	for batch := range slices.Chunk(passedOver, maxBatch) {
		if err := s.store.ChangeRecords(ctx, batch...); err != nil {
			return time.Time{}, err
		}
	}
	next, err := s.store.NextDue(ctx, string(reminders))
	return next, errors.Join(failure, err)
}

// runReminder queues the turn of a reminder that is due, and returns the change that moves its record on.
// If a turn was queued, the change was committed with it. Otherwise the caller must commit it.
func (s *Scheduler) runReminder(ctx context.Context, stored chat.Record, now time.Time) (change chat.RecordChange, committed bool, err error) {
	defer panics.Recover(ctx, panics.Schedule, &err)
	r, after, unreadable := decodeReminder(stored)
	if unreadable != nil {
		s.log.Warn("cannot read a reminder", "reminder", stored.Key, "err", unreadable)
		return reschedule(stored, now.Add(unreadableRetry)), false, nil
	}
	key, due := firedPrefix+stored.Key, stored.Due
	var next time.Time
	if after != nil {
		first := after(stored.Due.Add(-time.Nanosecond))
		due, next = s.latestDue(r.Request.Schedule, first, after, reminderCatchUp, now)
		key = occurrenceKey(key, due)
	}
	change = reschedule(stored, next)
	if due.IsZero() {
		return change, false, nil
	}
	request := r.Request
	admitted, err := s.admitReminder(ctx, &request)
	if err != nil {
		return change, false, err
	}
	if !admitted {
		s.log.Warn("skipping a reminder, as its owner's account is gone, or allow no longer admits its owner or its chat", "schedule", request.Schedule, "user", request.Sender.Key())
		return change, false, nil
	}
	request.Input = "[A reminder that I set earlier] " + request.Input
	committed, err = s.queue(ctx, key, request, due, change)
	return change, committed, err
}
