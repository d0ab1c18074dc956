package slack_test

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"testing"

	wire "github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakeslack"
	"github.com/spool-bot/spool/internal/fake/faketest"
	"github.com/spool-bot/spool/shell"
	"github.com/spool-bot/spool/shell/slack"
)

// bot is a shell on the real wire, its fake, and the events that it has passed on.
type bot struct {
	*slack.Shell
	t      *testing.T
	server *fakeslack.Server
	room   *fake.Room
	routes []config.Route

	mu     sync.Mutex
	events []shell.Event
}

func newBot(t *testing.T, routes ...config.Route) *bot {
	server := fakeslack.New(t)
	b := &bot{t: t, server: server, room: server.Room(), routes: routes}
	b.login()
	return b
}

// login replaces the shell, as a restart does.
func (b *bot) login() {
	cfg, log := b.server.Channel(), slog.New(slog.DiscardHandler)
	cfg.Routes = b.routes
	b.Shell = slack.New(cfg, wire.New(cfg, faketest.NewState(b.t), log), log)
	b.must(b.Login(b.t.Context()))
}

// listening returns a bot that gets no history, so that each event has a live one behind it.
func listening(t *testing.T, routes ...config.Route) *bot {
	b := newBot(t, routes...)
	b.server.Refuse("missing_scope", "conversations.history")
	b.listen()
	return b
}

func (b *bot) listen() {
	var running sync.WaitGroup
	running.Go(func() {
		err := b.Listen(b.t.Context(), nil, func(_ context.Context, e shell.Event) (string, error) {
			b.mu.Lock()
			defer b.room.Changed()
			defer b.mu.Unlock()
			b.events = append(b.events, e)
			return "noted", nil
		})
		if err != nil {
			b.t.Error(err)
		}
	})
	b.t.Cleanup(running.Wait)
	b.room.Await(b.t, "the bot connects", b.room.Connected)
}

// drain returns the events since the last call, once all that was sent is acknowledged.
func (b *bot) drain() []shell.Event {
	b.t.Helper()
	b.room.Await(b.t, "everything is acknowledged", func() bool { return b.server.Unacked() == 0 })
	b.mu.Lock()
	defer b.mu.Unlock()
	events := b.events
	b.events = nil
	return events
}

func (b *bot) one() shell.Event {
	b.t.Helper()
	events := b.drain()
	if len(events) != 1 {
		b.t.Fatalf("got %+v, want one event", events)
	}
	return events[0]
}

// at returns the address of a new message in a place.
func (b *bot) at(place fake.Place) chat.Address {
	said := b.server.Say(fake.Message{Place: place, User: 1, Text: "question"})
	a := chat.Address{Channel: "work", Chat: b.server.ChatID(place), Message: said.ID, Direct: !place.Shared}
	if place.Shared {
		a.Thread = said.ID
	}
	return a
}

func (b *bot) send(to chat.Address, key string, part shell.Part) string {
	b.t.Helper()
	id, err := b.Send(b.t.Context(), to, key, part)
	b.must(err)
	return id
}

func (b *bot) last(place fake.Place) fake.Post {
	b.t.Helper()
	for _, post := range slices.Backward(b.room.Posts(place)) {
		return post
	}
	b.t.Fatalf("nothing was posted in %v", place)
	return fake.Post{}
}

func (b *bot) wantCalls(method string, want int) {
	b.t.Helper()
	if n := len(b.server.Requests(method)); n != want {
		b.t.Errorf("%s was called %d times, want %d", method, n, want)
	}
}

func (b *bot) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}
