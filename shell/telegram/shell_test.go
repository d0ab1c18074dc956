package telegram

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/spool-bot/spool/channels/telegram"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/faketelegram"
	"github.com/spool-bot/spool/internal/fake/faketest"
	"github.com/spool-bot/spool/shell"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = faketelegram.Object

// world is a shell that has logged in to a fake server.
type world struct {
	*faketelegram.Server
	t     *testing.T
	shell *Shell

	mu     sync.Mutex
	events []shell.Event
}

func newWorld(t *testing.T, routes ...config.Route) *world {
	w := &world{Server: faketelegram.New(t), t: t}
	cfg := &config.Channel{Name: "phone", Token: config.NewSecret(faketelegram.Token), APIURL: w.URL(), CatchUp: time.Hour, Routes: routes}
	log := slog.New(slog.DiscardHandler)
	w.shell = New(cfg, telegram.New(cfg, faketest.NewState(t), log), log)
	if err := w.shell.Login(t.Context()); err != nil {
		t.Fatal(err)
	}
	return w
}

// listen records each event for which respond, if given, returns no error.
func (w *world) listen(respond func() (string, error), commands ...shell.Command) *world {
	done := make(chan error)
	go func() {
		done <- w.shell.Listen(w.t.Context(), commands, func(_ context.Context, e shell.Event) (aside string, err error) {
			if respond != nil {
				aside, err = respond()
			}
			w.mu.Lock()
			defer w.mu.Unlock()
			if err == nil {
				w.events = append(w.events, e)
			}
			return aside, err
		})
	}()
	w.t.Cleanup(func() {
		if err := <-done; err != nil {
			w.t.Error(err)
		}
	})
	w.await("the bot polls", w.Room().Connected)
	return w
}

func (w *world) await(what string, ok func() bool) { w.t.Helper(); w.Room().Await(w.t, what, ok) }

// take returns the events since it was last called, once all updates are confirmed.
func (w *world) take() (events []shell.Event) {
	w.t.Helper()
	w.await("all is confirmed", func() bool { return w.Pending() == 0 })
	w.mu.Lock()
	defer w.mu.Unlock()
	events, w.events = w.events, nil
	return events
}

func (w *world) one() shell.Event {
	w.t.Helper()
	events := w.take()
	if len(events) != 1 {
		w.t.Fatalf("got %+v, want one event", events)
	}
	return events[0]
}

// send posts a part in a place and returns how it looks.
func (w *world) send(at fake.Place, part shell.Part) (chat.Address, fake.Post) {
	w.t.Helper()
	to := chat.Address{Channel: "phone", Chat: w.ChatID(at), Direct: !at.Shared}
	if at.Shared && at.N > 0 {
		to.Thread = w.TopicID(at.N)
	}
	if _, err := w.shell.Send(w.t.Context(), to, "key", part); err != nil {
		w.t.Fatal(err)
	}
	posts := w.Room().Posts(at)
	return to, posts[len(posts)-1]
}

func card() shell.Part {
	return shell.Part{Plain: "Refund?", Buttons: []shell.Button{{Label: `"Yes"`, Data: "y"}, {Label: "No", Data: "n", Danger: true}}}
}

func TestTheMenuHoldsWhatTelegramTakes(t *testing.T) {
	w := newWorld(t).listen(nil,
		shell.Command{Name: "stop", Description: strings.Repeat("🛑", 300)}, shell.Command{Name: "opening-hours"}, shell.Command{Name: "new"})
	w.await("the menu is set", func() bool { return w.Room().Commands() != nil })
	if got := w.Room().Commands(); !slices.Equal(got, []string{"stop", "new"}) {
		t.Errorf("the menu is %q", got)
	}
}

func TestAStuckMenuOrAsideHoldsNothingUp(t *testing.T) {
	w := newWorld(t)
	w.Intercept(func(_ http.ResponseWriter, hr *http.Request, r faketelegram.Request) bool {
		stuck := r.Method == "setMyCommands" || r.Method == "answerCallbackQuery"
		if stuck {
			<-hr.Context().Done()
		}
		return stuck
	})
	w.listen(nil, shell.Command{Name: "stop"})
	_, post := w.send(fake.DM(1), card())
	w.Press(post, post.Buttons[0], 1)
	w.one()
	w.Say(fake.Message{Place: fake.DM(1), User: 1, Text: "hello"})
	w.one()
}

func TestAPressIsAnsweredOnceItIsStored(t *testing.T) {
	var calls atomic.Int32
	w := newWorld(t).listen(func() (string, error) {
		if calls.Add(1) == 1 {
			return "too early", errors.New("the disk is full")
		}
		return "<b>" + strings.Repeat("🚀", 200), nil
	})
	to, post := w.send(fake.Thread(3), card())
	w.Press(post, post.Buttons[1], 2)
	to.Message = post.ID
	if e := w.one(); e.Kind != shell.KindPress || e.Text != "n" || !e.Private || e.Address != to || e.Sender.ID != w.UserID(2) {
		t.Errorf("got %+v", e)
	}
	w.await("the aside shows", func() bool { return len(w.Room().Asides(2)) > 0 })
	if got := w.Room().Asides(2); !slices.Equal(got, []string{"<b>" + strings.Repeat("🚀", 98) + "…"}) {
		t.Errorf("the asides are %q", got)
	}
}

func TestAPressWithoutAMessageIsOnlyAnswered(t *testing.T) {
	w := newWorld(t).listen(nil)
	w.Push("callback_query", object{"id": "1", "from": object{"id": 5}, "inline_message_id": "x", "data": "y"})
	w.await("the press is answered", func() bool { return len(w.Requests("answerCallbackQuery")) == 1 })
	if events := w.take(); len(events) > 0 {
		t.Errorf("got %+v", events)
	}
}
