package slack_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/fakeslack"
)

var hello = slack.Content{Text: "hello"}

func (b *bot) post(to slack.Place, key string) slack.Ref {
	b.t.Helper()
	ref, err := b.Post(b.t.Context(), to, key, hello)
	if err != nil {
		b.t.Fatal(err)
	}
	return ref
}

func (b *bot) wantClass(err error, class channels.Class, wait time.Duration) {
	b.t.Helper()
	e, ok := errors.AsType[*channels.Error](err)
	if !ok || e.Class != class || e.Wait != wait {
		b.t.Fatalf("got %#v (%v), want class %d and a wait of %v", e, err, class, wait)
	}
	b.keepsSecrets(fmt.Sprintf("%+v", err))
}

func TestASendIsTriedOnceAndClassified(t *testing.T) {
	inject := func(fault fake.Fault) func(*bot) {
		return func(b *bot) { b.room.Inject(func(fake.Post) fake.Fault { return fault }) }
	}
	refuse := func(code string) func(*bot) { return func(b *bot) { b.server.Refuse(code, "chat.postMessage") } }
	answer := func(status int, header, value, body string) func(*bot) {
		return func(b *bot) {
			b.server.Intercept(func(w http.ResponseWriter, _ fakeslack.Request) bool {
				w.Header().Set(header, value)
				w.WriteHeader(status)
				fmt.Fprint(w, body)
				return true
			})
		}
	}
	for name, c := range map[string]struct {
		arrange func(*bot)
		class   channels.Class
		wait    time.Duration
	}{
		"rate limit":          {inject(fake.RateLimited), channels.Unsent, fake.RetryAfter},
		"429 with no number":  {answer(429, "Retry-After", "soon", ""), channels.Unsent, 5 * time.Second},
		"rate limit as a 200": {refuse("rate_limited"), channels.Unsent, 5 * time.Second},
		"unavailable":         {inject(fake.Unavailable), channels.Unknown, 0},
		"response lost":       {inject(fake.ResponseLost), channels.Unknown, 0},
		"blocked":             {inject(fake.Blocked), channels.Refused, 0},
		"archived":            {refuse("is_archived"), channels.Refused, 0},
		"markup":              {inject(fake.MarkupRefused), channels.BadMarkup, 0},
		"partly done":         {refuse("fatal_error"), channels.Unknown, 0},
		"token revoked":       {func(b *bot) { b.server.Revoke() }, channels.Unsent, 0},
		"redirect":            {answer(307, "Location", "/api/chat.postMessage", ""), channels.Unknown, 0},
		"a proxy's page":      {answer(200, "Content-Type", "text/html", "<html>"), channels.Unknown, 0},
		"empty answer":        {answer(200, "Content-Type", "application/json", "{}"), channels.Unknown, 0},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBot(t)
			c.arrange(b)
			_, err := b.Post(t.Context(), slack.Place{Channel: fakeslack.Shared}, "k", hello)
			b.wantClass(err, c.class, c.wait)
			if n := len(b.server.Requests("chat.postMessage")); n != 1 {
				t.Errorf("sent %d times", n)
			}
		})
	}
}

func TestAFailedDialIsUnsent(t *testing.T) {
	b := newBot(t)
	closed := httptest.NewServer(nil)
	cfg := b.server.Channel()
	cfg.APIURL = closed.URL
	closed.Close()
	_, err := slack.New(cfg, b.state, slog.New(slog.DiscardHandler)).Post(t.Context(), slack.Place{Channel: "C1"}, "k", hello)
	b.wantClass(err, channels.Unsent, 0)
}

func TestEditingARemovedPostIsGone(t *testing.T) {
	b := newBot(t)
	ref := b.post(slack.Place{Channel: fakeslack.Shared}, "k")
	b.room.Remove(ref.TS)
	b.wantClass(b.Update(t.Context(), ref, hello), channels.Gone, 0)
}

func TestAnUploadIsUnknownOnlyAtItsLastStep(t *testing.T) {
	b := newBot(t)
	upload := func(data string) error {
		_, err := b.Upload(t.Context(), slack.Place{Channel: fakeslack.Shared}, "k", "a.md", "", []byte(data))
		return err
	}
	b.wantClass(upload(""), channels.Refused, 0)
	b.server.Refuse("internal_error", "files.getUploadURLExternal")
	b.wantClass(upload("text"), channels.Unsent, 0)
	b.server.Refuse("internal_error", "files.completeUploadExternal")
	b.wantClass(upload("text"), channels.Unknown, 0)
}

func TestFindTrustsOnlyTheBotsOwnPosts(t *testing.T) {
	b := newBot(t)
	b.server.SayWith(fake.Message{Place: fake.Thread(0), User: fake.OtherBot, Text: "same key"},
		fakeslack.Object{"metadata": fakeslack.Object{"event_type": "spool_post", "event_payload": fakeslack.Object{"key": "k"}}})
	to := slack.Place{Channel: fakeslack.Shared}
	if ref, found, err := b.Find(t.Context(), to, "k", time.Time{}); found || err != nil {
		t.Errorf("found %v, %v", ref, err)
	}
	b.server.Refuse("internal_error", "conversations.history")
	if _, _, err := b.Find(t.Context(), to, "k", time.Time{}); err == nil {
		t.Error("an outage passed for a post that is not there")
	}
}

func TestARateLimitHoldsItsMethodInEveryChatAndNoOther(t *testing.T) {
	b := newBot(t)
	b.server.Intercept(func(w http.ResponseWriter, r fakeslack.Request) bool {
		if r.Method != "chat.update" {
			return false
		}
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	for user := 1; user <= 3; user++ {
		ref := b.post(slack.Place{Channel: b.server.ChatID(fake.DM(user))}, "key")
		err := b.Update(t.Context(), ref, slack.Content{Text: "edited"})
		if failure, ok := errors.AsType[*channels.Error](err); !ok || failure.Wait <= 0 || !failure.Unsent() {
			t.Errorf("the edit in chat %d gave %v, want a wait", user, err)
		}
	}
	if calls := len(b.server.Requests("chat.update")); calls != 1 {
		t.Errorf("Slack had to refuse %d edits", calls)
	}
}
