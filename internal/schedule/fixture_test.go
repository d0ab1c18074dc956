package schedule

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store"
)

// fixture is a scheduler on a fake clock, which starts at midnight UTC on Saturday, 2000-01-01. It is also the scheduler's store and chats.
type fixture struct {
	*testing.T
	store.Inbox
	store.Topics
	scheduler *Scheduler
	stop      func()

	mu      sync.Mutex
	entries map[string]string
	seen    map[string]bool
	queued  []chat.Request
	log     strings.Builder
	// unfinished has the queued turns stay in their thread, and failPuts is how many writes of state are yet to fail.
	unfinished bool
	failPuts   int
	// groups are everyone's.
	groups []string
}

func run(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		r := &fixture{T: t, stop: func() {}, entries: map[string]string{}, seen: map[string]bool{}}
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *fixture) Publish(_ context.Context, topic, payload string) error {
	r.Deliver(topic, payload)
	return nil
}

// start stops the scheduler, and starts one whose schedule has these settings, or that has none.
func (r *fixture) start(settings string) {
	r.stop()
	text := "timezone: Europe/Berlin\nmodels: {main: {provider: ollama, model: m}}\nagents: {a: {tools: [schedule]}}\n" +
		"channels: {c: {type: telegram, token: x, allow: {users: '*', deny: [banned]}}}\n"
	if settings != "" {
		text += "schedules: {s: {prompt: p, to: 'c:1', " + settings + "}}"
	}
	cfg, err := config.Parse(filepath.Join(r.TempDir(), "spool.yaml"), []byte(text), nil)
	if err != nil {
		r.Fatal(err)
	}
	r.scheduler = New(cfg, r, r, r, slog.New(slog.NewTextHandler(r, nil)))
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { r.scheduler.Run(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
	}
	synctest.Wait()
}

func (r *fixture) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *fixture) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *fixture) requests() (all []chat.Request) {
	r.locked(func() { all = slices.Clone(r.queued) })
	return all
}

// wantRuns checks when each turn so far was queued, as a day of the month and a time in UTC.
func (r *fixture) wantRuns(want ...string) {
	r.Helper()
	var got []string
	for _, request := range r.requests() {
		got = append(got, request.At.UTC().Format("2 15:04"))
	}
	if !slices.Equal(got, want) {
		r.Errorf("it ran at %q, want %q", got, want)
	}
}

func (r *fixture) wantLogged(text string) {
	r.Helper()
	var log string
	if r.locked(func() { log = r.log.String() }); !strings.Contains(log, text) {
		r.Errorf("%q is not in the log %q", text, log)
	}
}

func (r *fixture) Write(p []byte) (int, error) {
	r.locked(func() { r.log.Write(p) })
	return len(p), nil
}

func (r *fixture) Accept(_ context.Context, a chat.Arrival) error {
	r.locked(func() {
		if !r.seen[a.Key] {
			r.seen[a.Key], r.queued = true, append(r.queued, *a.Request)
		}
	})
	return nil
}

func (r *fixture) Thread(context.Context, chat.ThreadID) (thread chat.Thread, _ error) {
	r.locked(func() {
		if r.unfinished && len(r.queued) > 0 {
			thread.Apply(chat.Arrival{Request: &r.queued[len(r.queued)-1]})
		}
	})
	return thread, nil
}

func (r *fixture) Get(_ context.Context, key string) (value string, _ error) {
	r.locked(func() { value = r.entries[key] })
	return value, nil
}

func (r *fixture) Put(_ context.Context, key, value string, ttl time.Duration) (err error) {
	r.locked(func() {
		switch {
		case r.failPuts > 0:
			r.failPuts, err = r.failPuts-1, errors.New("the disk is full")
		case ttl < 0:
			delete(r.entries, key)
		default:
			r.entries[key] = value
		}
	})
	return err
}

func (r *fixture) List(_ context.Context, prefix string) (map[string]string, error) {
	found := map[string]string{}
	r.locked(func() {
		for key, value := range r.entries {
			if rest, ok := strings.CutPrefix(key, prefix); ok {
				found[rest] = value
			}
		}
	})
	return found, nil
}

func (*fixture) Resolve(_ context.Context, to chat.Address) chat.Address { return to }

func (r *fixture) Groups(context.Context, chat.Address, string) (groups []string, err error) {
	if r.locked(func() { groups = r.groups }); groups == nil {
		return nil, errors.New("the platform is down")
	}
	return groups, nil
}
