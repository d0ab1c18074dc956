// Package schedule puts turns into the queue when they fall due: the entries
// under schedules, and the reminders that people set.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

const (
	// lookEvery is the longest sleep, so that a clock that is set or a machine that wakes is noticed.
	lookEvery = time.Minute
	// storeRetry is the pause after the store has failed.
	storeRetry = time.Second
)

// Chats is what the scheduler needs of the channels.
type Chats interface {
	// Resolve returns the address by which people's messages in the same conversation arrive.
	Resolve(ctx context.Context, to chat.Address) chat.Address
	// CurrentSender returns the sender of a stored request as the platform knows them now.
	CurrentSender(ctx context.Context, r chat.Request) (chat.Sender, error)
}

// Store is what the scheduler needs of the store.
type Store interface {
	store.Inbox
	store.Records
	store.Bus
}

// Scheduler claims each occurrence once, by making it the key of an arrival.
type Scheduler struct {
	cfg     *config.Config
	store   Store
	state   store.State
	chats   Chats
	log     *slog.Logger
	changed chan struct{}
	// hasReminders reports that some agent has the tool that sets them.
	hasReminders bool
	// setting keeps two calls from both taking a person's last reminder.
	setting sync.Mutex
}

// New returns a scheduler that has done no I/O yet.
func New(cfg *config.Config, st Store, state store.State, chats Chats, log *slog.Logger) *Scheduler {
	entry := cfg.Tools[ToolName]
	return &Scheduler{cfg: cfg, store: st, state: state, chats: chats, log: log, changed: make(chan struct{}, 1), hasReminders: entry != nil && entry.Builtin != nil}
}

// Run works until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	if len(s.cfg.Schedules) == 0 && !s.hasReminders {
		return
	}
	defer s.store.Subscribe(changedTopic, func(string) { s.wake() })()
	if c := s.cluster(); c != nil {
		s.lead(ctx, c)
	} else {
		s.keepTime(ctx)
	}
}

func (s *Scheduler) keepTime(ctx context.Context) {
	for {
		wake, err := s.tick(ctx, time.Now())
		if err != nil && ctx.Err() == nil {
			s.log.Error("cannot run schedules; trying again", "err", err)
			wake = time.Now().Add(storeRetry)
		}
		select {
		case <-time.After(time.Until(wake)):
		case <-s.changed:
		case <-ctx.Done():
			return
		}
	}
}

// tick deals with all that is due, and returns when to look again.
func (s *Scheduler) tick(ctx context.Context, now time.Time) (time.Time, error) {
	wake := now.Add(lookEvery)
	var errs []error
	consider := func(next time.Time, err error) {
		errs = append(errs, err)
		if !next.IsZero() && next.Before(wake) {
			wake = next
		}
	}
	for _, entry := range s.cfg.Schedules {
		consider(s.advance(ctx, configured(entry), now))
	}
	if s.hasReminders {
		consider(s.runReminders(ctx, now))
	}
	return wake, errors.Join(errs...)
}
