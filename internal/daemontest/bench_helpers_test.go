package daemontest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/catalog"
	"github.com/spool-bot/spool/shell"
)

const instantAnswer = "Hello."

// instantChat is a platform that costs nothing.
type instantChat struct {
	// handlers has an entry for each node that has begun to listen.
	handlers chan shell.Handler
	handle   shell.Handler
	answers  sync.Map // chat: chan string
	// serial numbers the messages, as a platform does within a chat.
	serial atomic.Int64
	bot    string
}

func newInstantChat() *instantChat {
	return &instantChat{handlers: make(chan shell.Handler), bot: rand.Text()[:8]}
}

func (*instantChat) Traits() shell.Traits                                         { return shell.Traits{} }
func (*instantChat) Login(context.Context) error                                  { return nil }
func (*instantChat) Health() error                                                { return nil }
func (*instantChat) Render(markdown string) []shell.Part                          { return []shell.Part{{Plain: markdown}} }
func (*instantChat) Edit(context.Context, chat.Address, string, shell.Part) error { return nil }
func (*instantChat) ShowLoading(context.Context, chat.Address, string) error      { return nil }
func (*instantChat) ClearLoading(context.Context, chat.Address) error             { return nil }

func (c *instantChat) Listen(ctx context.Context, _ []shell.Command, handle shell.Handler) error {
	c.handlers <- handle
	<-ctx.Done()
	return nil
}

func (c *instantChat) Send(_ context.Context, to chat.Address, key string, part shell.Part) (string, error) {
	waiting, _ := c.answers.Load(to.Chat)
	waiting.(chan string) <- part.Plain
	return key, nil
}

// node runs a daemon's store, shell and agents behind the platform, until stop is called or the test ends.
func (c *instantChat) node(tb testing.TB, cfg *config.Config) (stop func()) {
	tb.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	log := slog.New(slog.DiscardHandler)
	st, err := app.OpenStore(ctx, cfg, log)
	if err != nil {
		tb.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		ended <- errors.Join(app.RunOn(ctx, catalog.Builtin(), cfg, st, map[string]shell.Platform{"chat": c}, log), st.Close())
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			tb.Error(err)
		}
	})
	tb.Cleanup(stop)
	c.handle = <-c.handlers
	return stop
}

// converse has some people, numbered from first, ask so many questions in all, and returns how
// long that took. Each waits for the answer before asking again.
func (c *instantChat) converse(tb testing.TB, first, people, questions int) time.Duration {
	tb.Helper()
	var asked atomic.Int64
	var chats errgroup.Group
	began := time.Now()
	for person := range people {
		chats.Go(func() error {
			id, answers := strconv.Itoa(first+person), make(chan string, 1)
			c.answers.Store(id, answers)
			defer c.answers.Delete(id)
			for asked.Add(1) <= int64(questions) {
				if _, err := c.handle(tb.Context(), shell.Event{
					Kind: shell.KindMessage, Key: fmt.Sprint(c.bot, ":", id, ":", c.serial.Add(1)), At: time.Now(), Text: "What is the state of my order?",
					Address: chat.Address{Channel: "chat", Chat: id, Direct: true}, Sender: chat.Sender{Channel: "chat", ID: id},
				}); err != nil {
					return err
				}
				if answer := <-answers; answer != instantAnswer {
					return fmt.Errorf("the answer is %q", answer)
				}
			}
			return nil
		})
	}
	if err := chats.Wait(); err != nil {
		tb.Fatal(err)
	}
	return time.Since(began)
}

// instantModel returns the settings of a model that answers at once, over HTTP.
func instantModel(tb testing.TB) string {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"`+instantAnswer+`"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2}}`+"\n\ndata: [DONE]\n\n")
	}))
	tb.Cleanup(model.Close)
	return fmt.Sprintf("provider: openai, base_url: %q, model: m", model.URL)
}

// instantConfig returns the config of a plain agent in a folder. Top is whole lines.
func instantConfig(tb testing.TB, dir, model string, window int, top string) *config.Config {
	tb.Helper()
	cfg, err := config.Parse(filepath.Join(dir, "spool.yaml"), fmt.Appendf(nil, `
limits: {messages_per_minute: 1000000}
budgets: [{per: user, every: day, tokens: 1000000000}]
models: {main: {%s}}
agents: {assistant: {instructions: You help., memory: {window: %d}}}
channels: {chat: {type: telegram, token: "1:unused", pacing: false, allow: {users: ["*"]}}}
%s`, model, window, top), nil)
	if err != nil {
		tb.Fatal(err)
	}
	return cfg
}
