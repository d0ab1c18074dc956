package discord

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/channels/discord"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakediscord"
	"github.com/spool-bot/spool/internal/fake/faketest"
	"github.com/spool-bot/spool/shell"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// bot is a listening shell between a fake and a real store, which outlive its restarts.
type bot struct {
	*Shell
	t      *testing.T
	server *fakediscord.Server
	room   *fake.Room
	state  channels.State
	cfg    config.Channel
	stop   func()

	mu     sync.Mutex
	events []shell.Event
}

func newBot(t *testing.T, routes ...config.Route) *bot {
	t.Parallel()
	b := &bot{t: t, server: fakediscord.New(t), state: faketest.NewState(t)}
	b.room = b.server.Room()
	b.cfg = config.Channel{Name: "d", Token: config.NewSecret(fakediscord.Token), APIURL: b.server.URL(), CatchUp: time.Hour, Routes: routes}
	b.start()
	return b
}

func (b *bot) start() {
	b.t.Helper()
	log := slog.New(slog.NewTextHandler(b.t.Output(), nil))
	s := New(&b.cfg, discord.New(&b.cfg, b.state, log), log)
	must(b.t, s.Login(b.t.Context()))
	ctx, cancel := context.WithCancel(b.t.Context())
	var listening sync.WaitGroup
	listening.Go(func() {
		if err := s.Listen(ctx, []shell.Command{{Name: "echo", Description: "Say it back"}}, b.handle); err != nil {
			b.t.Error(err)
		}
	})
	b.Shell, b.stop = s, func() { cancel(); listening.Wait() }
	b.t.Cleanup(b.stop)
	b.room.Await(b.t, "the bot connects", b.room.Connected)
}

// restart forgets all that is not stored, here and at Discord.
func (b *bot) restart() {
	b.t.Helper()
	b.stop()
	b.server.Disconnect()
	b.server.ExpireNonces()
	b.events = nil
	b.start()
}

// handle answers a private event with its own text.
func (b *bot) handle(_ context.Context, e shell.Event) (string, error) {
	defer b.room.Changed()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.events = append(b.events, e)
	return e.Text, nil
}

func (b *bot) seen(wanted func(shell.Event) bool) []shell.Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.events), func(e shell.Event) bool { return !wanted(e) })
}

func (b *bot) await(wanted func(shell.Event) bool) shell.Event {
	b.t.Helper()
	b.room.Await(b.t, "the event arrives", func() bool { return len(b.seen(wanted)) > 0 })
	return b.seen(wanted)[0]
}

func ofKind(kind shell.Kind) func(shell.Event) bool {
	return func(e shell.Event) bool { return e.Kind == kind }
}

func (b *bot) event(m fake.Said) shell.Event {
	b.t.Helper()
	return b.await(func(e shell.Event) bool { return e.Kind == shell.KindMessage && e.Address.Message == m.ID })
}

// ask has user 1 write to the bot.
func (b *bot) ask(at fake.Place, text string) shell.Event {
	b.t.Helper()
	return b.event(b.server.Say(fake.Message{Place: at, User: 1, Text: text, Mention: at.Shared}))
}

func (b *bot) send(to chat.Address, key, text string) string {
	b.t.Helper()
	id, err := b.Send(b.t.Context(), to, key, shell.Part{Markup: text})
	must(b.t, err)
	return id
}

func (b *bot) shows(at fake.Place, want string) {
	b.t.Helper()
	if got := b.room.Text(at); got != want {
		b.t.Errorf("%+v shows %q, want %q", at, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
