package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakediscord"
)

func TestFailedSendsAreClassifiedAndNeverRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		header []string
		want   channels.Error
	}{
		"rate limit":       {429, `{"retry_after": 30.5}`, nil, channels.Error{Class: channels.Unsent, Wait: 30500 * time.Millisecond}},
		"global limit":     {429, `{"retry_after": 2, "global": true}`, nil, channels.Error{Class: channels.Unsent, Wait: 2 * time.Second, AllChats: true}},
		"banned by proxy":  {429, `<html>`, []string{"Retry-After", "600"}, channels.Error{Class: channels.Unsent, Wait: 10 * time.Minute, AllChats: true}},
		"blocked by proxy": {403, `<html>`, nil, channels.Error{Class: channels.Unsent}},
		"bad gateway":      {502, ``, nil, channels.Error{Class: channels.Unknown}},
		"response lost":    {0, ``, nil, channels.Error{Class: channels.Unknown}},
		"garbled success":  {200, `{"id`, nil, channels.Error{Class: channels.Unknown}},
		"redirect":         {307, ``, []string{"Location", "/elsewhere"}, channels.Error{Class: channels.Refused}},
		"user blocks bot":  {403, `{"code": 50007}`, nil, channels.Error{Class: channels.Refused}},
		"locked thread":    {403, `{"code": 160005}`, nil, channels.Error{Class: channels.Refused}},
		"bad content":      {400, `{"code": 50035, "errors": {"content": {}}}`, nil, channels.Error{Class: channels.BadMarkup}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBot(t)
			b.answer("/messages", c.status, c.body, c.header...)
			_, err := b.Post(t.Context(), fakediscord.General, "k", Draft{Content: "hi"})
			if got := classified(t, err); got.Class != c.want.Class || got.Wait != c.want.Wait || got.AllChats != c.want.AllChats {
				t.Errorf("got %#v: %v", got, err)
			}
			if sent := b.server.Requests("POST"); len(sent) != 1 {
				t.Errorf("sent %v", sent)
			}
		})
	}
}

func TestAnAnnouncedLimitHoldsOnlyItsBucket(t *testing.T) {
	b := newBot(t)
	b.answer(fakediscord.General+"/typing", http.StatusNoContent, "", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset-After", "600")
	must(t, b.Typing(t.Context(), fakediscord.General))
	if got := classified(t, b.Typing(t.Context(), fakediscord.General)); got.Class != channels.Unsent || got.Wait < time.Minute {
		t.Errorf("got %#v", got)
	}
	must(t, b.Typing(t.Context(), b.server.ChatID(fake.DM(1))))
	if sent := b.server.Requests("typing"); len(sent) != 2 {
		t.Errorf("sent %v", sent)
	}
}

func TestAHungCallEndsWithItsContext(t *testing.T) {
	b := newBot(t)
	ctx, cancel := context.WithCancel(t.Context())
	b.room.Inject(func(fake.Post) fake.Fault {
		cancel()
		<-t.Context().Done()
		return fake.Unavailable
	})
	if _, err := b.Post(ctx, fakediscord.General, "k", Draft{Content: "hi"}); classified(t, err).Class != channels.Unknown {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsSentThatCouldNotBeFoundAgain(t *testing.T) {
	b := newBot(t)
	b.state = spy{b.state, func(string) error { return errors.New("disk full") }}
	b.login()
	_, err := b.Post(t.Context(), fakediscord.General, "k", Draft{Content: "hi"})
	if sent := b.server.Requests("POST"); classified(t, err).Class != channels.Unsent || len(sent) > 0 {
		t.Errorf("got %v after %v", err, sent)
	}
}

func TestAReplyNeedsNoPermissionToReadHistory(t *testing.T) {
	b := newBot(t)
	b.server.Intercept(func(w http.ResponseWriter, r fakediscord.Request) bool {
		reply := strings.Contains(r.Body, "message_reference")
		if reply {
			http.Error(w, `{"code": 160002}`, http.StatusBadRequest)
		}
		return reply
	})
	_, err := b.Post(t.Context(), fakediscord.General, "k", Draft{Content: "hi", ReplyTo: b.say(fake.Thread(0), "hello").ID})
	if got := b.room.Text(fake.Thread(0)); err != nil || got != "hi" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestInteractionTokensReachNoLogOrError(t *testing.T) {
	b := newBot(t)
	failed := make(chan string, 1)
	b.gate = func(ctx context.Context, e Event) error {
		failed <- fmt.Sprintf("%+v: %v", e, b.Whisper(ctx, e.(*Interaction), []string{"hi"}))
		return nil
	}
	b.start()
	b.server.Intercept(func(http.ResponseWriter, fakediscord.Request) bool { panic(http.ErrAbortHandler) })
	b.server.Command(fake.DM(1), 1, "help", "")
	if got := <-failed; strings.Contains(got, fakediscord.InteractionToken) || !strings.Contains(got, "answer privately") {
		t.Errorf("got %s", got)
	}
	b.awaitLog("cannot acknowledge")
}

func TestAnInteractionIsAcknowledgedWhileTheHandlerIsStuck(t *testing.T) {
	b := newBot(t)
	b.gate = func(ctx context.Context, _ Event) error { <-ctx.Done(); return ctx.Err() }
	b.start()
	b.server.Command(fake.DM(1), 1, "help", "")
	b.server.Command(fake.DM(1), 1, "stop", "")
	b.room.Await(t, "both are acknowledged", func() bool { return len(b.server.Requests("callback")) == 2 })
}

func TestCommandsAreRegisteredOnlyWhenTheyChange(t *testing.T) {
	b := newBot(t)
	b.commands = []Command{{"stop", "Stop"}, {"no spaces", "Invalid"}, {"hours", ""}, {"long", strings.Repeat("é", 101)}}
	b.start()
	b.room.Await(t, "the menu is there", func() bool { return slices.Equal(b.room.Commands(), []string{"stop", "hours", "long"}) })
	slices.Reverse(b.commands)
	b.registerCommands(t.Context(), fakediscord.Application, b.commands)
	if sent := b.server.Requests("PUT"); len(sent) != 1 {
		t.Errorf("sent %v", sent)
	}
	b.commands[1].Description = "Opening hours"
	b.registerCommands(t.Context(), fakediscord.Application, b.commands)
	if sent := b.server.Requests("PUT"); len(sent) != 2 {
		t.Errorf("sent %v", sent)
	}
}

func TestTheBotListensWhileItsMenuCannotBeRegistered(t *testing.T) {
	b := newBot(t)
	b.commands = []Command{{"stop", "Stop"}}
	b.answer("/commands", http.StatusServiceUnavailable, "")
	b.start()
	b.say(fake.DM(1), "hello")
	b.hear("hello")
	b.awaitLog("cannot register")
	b.server.Intercept(nil)
	b.room.Await(t, "the menu is there", func() bool { return len(b.room.Commands()) == 1 })
}
