package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
	"github.com/spool-bot/spool/shell"
)

// instantChat is a platform that costs nothing. It tells each chat of its answers.
type instantChat struct {
	handlers chan shell.Handler
	answers  map[string]chan string
}

func (instantChat) Traits() shell.Traits                                         { return shell.Traits{} }
func (instantChat) Login(context.Context) error                                  { return nil }
func (instantChat) Health() error                                                { return nil }
func (instantChat) Render(markdown string) []shell.Part                          { return []shell.Part{{Plain: markdown}} }
func (instantChat) Edit(context.Context, chat.Address, string, shell.Part) error { return nil }
func (instantChat) ShowLoading(context.Context, chat.Address, string) error      { return nil }
func (instantChat) ClearLoading(context.Context, chat.Address) error             { return nil }

func (c instantChat) Listen(ctx context.Context, _ []shell.Command, handle shell.Handler) error {
	c.handlers <- handle
	<-ctx.Done()
	return nil
}

func (c instantChat) Send(_ context.Context, to chat.Address, key string, part shell.Part) (string, error) {
	c.answers[to.Chat] <- part.Plain
	return key, nil
}

// BenchmarkClusterTurns takes messages through whole nodes: shell, store, agent, a model
// that answers at once over HTTP, and outbox. Each of 64 people waits for the answer
// before asking again. The counts of commits and of log need the server to themselves.
func BenchmarkClusterTurns(b *testing.B) {
	const people = 64
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":{"content":"Hello."},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":2}}`+"\n\ndata: [DONE]\n\n")
	}))
	defer model.Close()
	for _, nodes := range []int{1, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			url := pgtest.URL(b)
			cfg, err := config.Parse(filepath.Join(b.TempDir(), "spool.yaml"), fmt.Appendf(nil, `
database_url: %q
limits: {messages_per_minute: 1000000}
models: {main: {provider: openai, base_url: %q, model: m}}
agents: {assistant: {instructions: You help., memory: {window: 10}}}
channels: {chat: {type: telegram, token: "1:unused", pacing: false, allow: {users: ["*"]}}}`, url, model.URL), nil)
			if err != nil {
				b.Fatal(err)
			}
			platform := instantChat{make(chan shell.Handler, nodes), map[string]chan string{}}
			for i := range people {
				platform.answers[strconv.Itoa(i)] = make(chan string, 1)
			}
			ctx, stop := context.WithCancel(b.Context())
			var running errgroup.Group
			for range nodes {
				log := slog.New(slog.DiscardHandler)
				st, err := openStore(ctx, cfg, log)
				if err != nil {
					b.Fatal(err)
				}
				running.Go(func() error {
					return errors.Join(newApp(st, log).runOn(ctx, cfg, map[string]shell.Platform{"chat": platform}), st.Close())
				})
			}
			handle := <-platform.handlers

			const counters = `SELECT txid_current(), (pg_current_wal_insert_lsn() - '0/0')::bigint`
			var before, after struct{ commits, log int64 }
			pgtest.Exec(b, url, counters, &before.commits, &before.log)
			b.ResetTimer()
			err = platform.converse(ctx, handle, b.N)
			b.StopTimer()
			pgtest.Exec(b, url, counters, &after.commits, &after.log)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "turns/s")
			b.ReportMetric(float64(after.commits-before.commits)/float64(b.N), "commits/turn")
			b.ReportMetric(float64(after.log-before.log)/float64(b.N), "WAL-B/turn")
			if stop(); errors.Join(err, running.Wait()) != nil {
				b.Fatal(err, running.Wait())
			}
		})
	}
}

// converse has the chats ask so many questions in all.
func (c instantChat) converse(ctx context.Context, handle shell.Handler, questions int) error {
	var asked atomic.Int64
	var chats errgroup.Group
	for id, answers := range c.answers {
		chats.Go(func() error {
			for n := asked.Add(1); n <= int64(questions); n = asked.Add(1) {
				if _, err := handle(ctx, shell.Event{
					Kind: shell.KindMessage, Key: fmt.Sprint(n), At: time.Now(), Text: "Hello?",
					Address: chat.Address{Channel: "chat", Chat: id, Direct: true}, Sender: chat.Sender{Channel: "chat", ID: id},
				}); err != nil {
					return err
				}
				if answer := <-answers; answer != "Hello." {
					return fmt.Errorf("the answer is %q", answer)
				}
			}
			return nil
		})
	}
	return chats.Wait()
}
