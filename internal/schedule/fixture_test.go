package schedule

import (
	"cmp"
	"context"
	"errors"
	"iter"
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
	"github.com/spool-bot/spool/internal/record"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
)

// fixture is a scheduler on a fake clock, which starts at midnight UTC on Saturday, 2000-01-01.
// It is also the scheduler's chats, and stands between it and a real store to note the turns that are queued.
type fixture struct {
	*testing.T
	*bolt.Store
	scheduler *Scheduler
	stop      func()

	mu     sync.Mutex
	queued []chat.Request
	log    strings.Builder
	// unfinished has the queued turns stay in their thread, and failPuts is how many writes of state are yet to fail.
	unfinished bool
	failPuts   int
	// recordsRead counts the records that the scheduler has been given.
	recordsRead int
	// channel, if set, is the settings of the channel at the next start.
	channel string
	// groups are everyone's.
	groups []string
	// panicsLeft is how many arrivals are yet to panic.
	panicsLeft int
}

func run(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		st, err := bolt.Open(filepath.Join(t.TempDir(), "spool.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer st.Close()
		r := &fixture{T: t, Store: st, stop: func() {}}
		defer func() { r.stop() }()
		test(r)
	})
}

// start stops the scheduler, and starts one whose schedule has these settings, or that has none.
func (r *fixture) start(settings string) {
	r.stop()
	text := "timezone: Europe/Berlin\nmodels: {main: {provider: ollama, model: m}}\nagents: {a: {tools: [schedule]}}\n" +
		"channels: {c: {" + cmp.Or(r.channel, "type: telegram, token: x, allow: {users: '*', deny: [banned]}") + "}}\n"
	if settings != "" {
		text += "schedules: {s: {prompt: p, to: 'c:1', " + settings + "}}"
	}
	cfg, err := config.Parse(filepath.Join(r.TempDir(), "spool.yaml"), []byte(text), nil)
	if err != nil {
		r.Fatal(err)
	}
	r.scheduler = New(cfg, r, failingState{r.State(), r}, r, slog.New(slog.NewTextHandler(r, nil)))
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
	r.locked(func() { log = r.log.String() })
	if !strings.Contains(log, text) {
		r.Errorf("%q is not in the log %q", text, log)
	}
}

func (r *fixture) Write(p []byte) (int, error) {
	r.locked(func() { r.log.Write(p) })
	return len(p), nil
}

// Accept notes the request of a new arrival, and commits only its key and its records.
func (r *fixture) Accept(ctx context.Context, a chat.Arrival) error {
	seen, err := r.Seen(ctx, a.Key)
	if seen || err != nil {
		return err
	}
	r.locked(func() {
		if r.panicsLeft > 0 {
			r.panicsLeft--
			panic("on purpose")
		}
		r.queued = append(r.queued, *a.Request)
	})
	return r.Store.Accept(ctx, chat.Arrival{Key: a.Key, Records: a.Records})
}

func (r *fixture) DueRecords(ctx context.Context, kind string, by time.Time) iter.Seq2[chat.Record, error] {
	return r.counted(r.Store.DueRecords(ctx, kind, by))
}

func (r *fixture) ListRecords(ctx context.Context, kind string, owner record.Owner) iter.Seq2[chat.Record, error] {
	return r.counted(r.Store.ListRecords(ctx, kind, owner))
}

func (r *fixture) counted(records iter.Seq2[chat.Record, error]) iter.Seq2[chat.Record, error] {
	return func(yield func(chat.Record, error) bool) {
		for stored, err := range records {
			r.locked(func() { r.recordsRead++ })
			if !yield(stored, err) {
				return
			}
		}
	}
}

func (r *fixture) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// storedReminders returns the records of all reminders.
func (r *fixture) storedReminders() (all []chat.Record) {
	for stored, err := range r.Store.ListRecords(r.Context(), string(reminders), record.Owner{}) {
		r.must(err)
		all = append(all, stored)
	}
	return all
}

func (r *fixture) Thread(context.Context, chat.ThreadID) (thread chat.Thread, _ error) {
	r.locked(func() {
		if r.unfinished && len(r.queued) > 0 {
			thread.Apply(chat.Arrival{Request: &r.queued[len(r.queued)-1]})
		}
	})
	return thread, nil
}

// failingState fails as many writes as its fixture's failPuts says.
type failingState struct {
	store.State
	fixture *fixture
}

func (s failingState) Put(ctx context.Context, key, value string, ttl time.Duration) error {
	var fails bool
	s.fixture.locked(func() {
		fails = s.fixture.failPuts > 0
		s.fixture.failPuts--
	})
	if fails {
		return errors.New("the disk is full")
	}
	return s.State.Put(ctx, key, value, ttl)
}

func (*fixture) Resolve(_ context.Context, to chat.Address) chat.Address { return to }

func (r *fixture) CurrentSender(_ context.Context, request chat.Request) (chat.Sender, error) {
	sender := request.Sender
	r.locked(func() { sender.Groups = r.groups })
	if sender.Groups == nil {
		return sender, errors.New("the platform is down")
	}
	return sender, nil
}
