package schedule

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// slack is how late an occurrence may be without counting as missed.
const slack = time.Minute

// timer is something that falls due.
type timer struct {
	// key names it, and holds its cursor.
	key string
	// since is when it was set. Zero means when it is first seen.
	since time.Time
	// next returns the first occurrence after a time, or the zero time.
	next func(since, after time.Time) time.Time
	// catchUp is how late an occurrence may be run.
	catchUp time.Duration
	// single marks one that has one occurrence. That is run however late, and once even if it is set again for another time.
	single  bool
	request chat.Request
	// retire, if set, removes it once it has no further occurrence.
	retire func(ctx context.Context) error
}

// cursor is how far a timer has come. Its JSON names are part of the stored format.
type cursor struct {
	Since time.Time `json:"since"`
	// Upto is the time until which every occurrence has been run or skipped.
	Upto time.Time `json:"upto"`
}

// configured has the entry's times in its key, so that changing them starts afresh, with nothing missed.
func configured(entry *config.Schedule) timer {
	to := chat.ParseAddress(entry.To)
	times := fmt.Sprint(entry.Every)
	next := func(since, after time.Time) time.Time {
		return since.Add(after.Sub(since).Truncate(entry.Every) + entry.Every)
	}
	if entry.Times != nil {
		times, next = entry.Cron+" "+entry.Timezone.String(), func(_, after time.Time) time.Time { return entry.Times.Next(after) }
	}
	return timer{
		key: fmt.Sprintf("schedule:%s:%.4x", entry.Name, sha256.Sum256([]byte(times))), next: next, catchUp: entry.CatchUp,
		request: chat.Request{Address: to, Sender: chat.ScheduleSender(to.Channel, entry.Name), Agent: entry.Agent, Input: entry.Prompt, Schedule: entry.Name},
	}
}

// advance runs a timer's latest occurrence that is due, unless that is too late, and returns its next.
func (s *Scheduler) advance(ctx context.Context, t timer, now time.Time) (time.Time, error) {
	c := cursor{t.since, t.since}
	stored, err := load(ctx, s.state, t.key, &c)
	if err == nil && !stored && t.since.IsZero() {
		c = cursor{now, now}
		err = save(ctx, s.state, t.key, c)
	}
	if err != nil {
		return time.Time{}, err
	}
	first := t.next(c.Since, c.Upto)
	if first.After(now) {
		return first, nil
	}

	var due time.Time
	next := first
	if oldest := now.Add(-max(t.catchUp, slack)); !t.single && first.Before(oldest) {
		next = t.next(c.Since, oldest.Add(-time.Nanosecond))
	}
	for !next.IsZero() && !next.After(now) {
		due, next = next, t.next(c.Since, next)
	}
	if !first.Equal(due) {
		s.log.Warn("skipping missed runs", "schedule", t.request.Schedule, "since", first)
	}
	if !due.IsZero() {
		if err := s.start(ctx, t, due); err != nil {
			return time.Time{}, err
		}
	}
	if next.IsZero() && t.retire != nil {
		return next, t.retire(ctx)
	}
	c.Upto = now
	return next, save(ctx, s.state, t.key, c)
}

// start queues an occurrence, unless the last one has yet to end.
func (s *Scheduler) start(ctx context.Context, t timer, due time.Time) error {
	r := t.request
	if r.Unattended() {
		r.Address = s.chats.Resolve(ctx, r.Address)
	} else if !s.admitReminder(ctx, &r) {
		s.log.Warn("skipping a reminder, as allow no longer admits its owner or its chat", "schedule", r.Schedule, "user", r.Sender.Key())
		return nil
	}
	thread, err := s.inbox.Thread(ctx, r.Address.ThreadID())
	if err != nil {
		return err
	}
	if slices.ContainsFunc(thread.Turns, func(p chat.Pending) bool { return p.Schedule == r.Schedule }) {
		s.log.Warn("skipping a run, as the last one has not ended", "schedule", r.Schedule, "due", due)
		return nil
	}
	r.At = time.Now()
	r.ID = chat.NewTurnID(r.At)
	key := t.key
	if !t.single {
		key += fmt.Sprint(":", due.UnixMilli())
	}
	return s.inbox.Accept(ctx, chat.Arrival{Key: key, At: r.At, Thread: r.Address.ThreadID(), Request: &r})
}

func load(ctx context.Context, state store.State, key string, record any) (found bool, err error) {
	text, err := state.Get(ctx, key)
	if err != nil || text == "" {
		return false, err
	}
	return true, json.Unmarshal([]byte(text), record)
}

func save(ctx context.Context, state store.State, key string, record any) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return state.Put(ctx, key, string(data), 0)
}
