package slack_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	wire "github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/faketest"
	"github.com/spool-bot/spool/shell"
	"github.com/spool-bot/spool/shell/slack"
)

var card = shell.Part{Markup: "*Refund?*", Plain: "Refund?", Buttons: []shell.Button{
	{Label: strings.Repeat("Approve ", 20), Data: "yes:1"},
	{Label: "Deny", Data: "no:1", Danger: true},
}}

func TestNothingNotifiesTheChannel(t *testing.T) {
	const text = "@everyone @here <!channel> set retry_count if 1 < 2 & Vec<T>"
	b := newBot(t)
	to, rendered := b.at(fake.Thread(1)), b.Render(text + " [x](!here)")[0]
	for _, part := range []shell.Part{
		rendered,
		{Markup: rendered.Markup, Buttons: card.Buttons},
		{Plain: text},
		{Plain: text, Buttons: card.Buttons},
	} {
		b.must(b.Edit(t.Context(), to, b.send(to, "k", part), part))
		if post := b.last(fake.Thread(1)); post.Pings || !strings.Contains(post.Text, text) || post.Plain != (part.Markup == "") {
			t.Errorf("%+v shows as %+v", part, post)
		}
	}
	for _, r := range b.server.Requests("chat.postMessage") {
		if r.Form.Get("unfurl_links") != "false" || r.Form.Get("unfurl_media") != "false" {
			t.Errorf("unfurling is on in %v", r.Form)
		}
	}
}

func TestEveryPartFitsInEveryForm(t *testing.T) {
	b := newBot(t)
	to := b.at(fake.DM(1))
	for _, part := range b.Render(strings.Repeat("🚀", 4500) + "\n\n" + strings.Repeat("&", 4000)) {
		b.send(to, "k", shell.Part{Markup: part.Markup, Buttons: card.Buttons})
		b.send(to, "k", shell.Part{Plain: part.Plain})
	}
	if text := b.room.Text(fake.DM(1)); strings.Count(text, "🚀") != 9000 || strings.Count(text, "&") != 8000 {
		t.Error("the parts do not join to the answer")
	}
}

func TestATableIsMonospace(t *testing.T) {
	b := newBot(t)
	b.send(b.at(fake.DM(1)), "k", b.Render("| a | b | c |\n|---|---|---|\n| **1** | 2 | 3 |")[0])
	if text := b.room.Text(fake.DM(1)); !strings.HasPrefix(text, "```") || strings.Contains(text, "**") {
		t.Errorf("got %q", text)
	}
}

func TestAnEditReplacesButtonsAndBlocks(t *testing.T) {
	b := newBot(t)
	to := chat.Address{Channel: "work", Chat: b.server.UserID(3)}
	id := b.send(to, "k", card)
	if post := b.last(fake.DM(3)); len(post.Buttons) != 2 {
		t.Fatalf("got %+v", post)
	}
	for range 2 {
		b.must(b.Edit(t.Context(), to, id, shell.Part{Markup: "Approved."}))
	}
	if post := b.last(fake.DM(3)); len(post.Buttons) != 0 || post.Text != "Approved." {
		t.Errorf("got %+v", post)
	}
}

func TestFindSettlesALostResponse(t *testing.T) {
	b := newBot(t)
	b.server.SetPageSize(1)
	for place, to := range map[fake.Place]chat.Address{
		fake.DM(1):     b.at(fake.DM(1)),
		fake.DM(2):     {Chat: b.server.UserID(2)},
		fake.Thread(1): b.at(fake.Thread(1)),
	} {
		for key, part := range map[string]shell.Part{"post": card, "file": {File: &shell.File{Name: "answer.md", Data: []byte("long")}}} {
			since := time.Now()
			if id, err := b.Find(t.Context(), to, key, since); id != "" || err != nil {
				t.Fatalf("found %q, %v before the send", id, err)
			}
			b.room.Inject(func(fake.Post) fake.Fault { return fake.ResponseLost })
			if _, err := b.Send(t.Context(), to, key, part); err == nil {
				t.Fatal("the response was not lost")
			}
			b.room.Inject(nil)
			sent := b.last(place)
			b.send(to, "later", card)
			for range 2 {
				id, err := b.Find(t.Context(), to, key, since)
				if err != nil || !strings.HasSuffix(id, sent.ID) {
					t.Fatalf("%s in %v: found %q, %v", key, place, id, err)
				}
				b.must(b.Edit(t.Context(), to, id, part))
			}
		}
	}
}

func TestLoadingIsAStatusInAThreadAndElseAReaction(t *testing.T) {
	for place, method := range map[fake.Place]string{fake.Thread(1): "assistant.threads.setStatus", fake.DM(1): "reactions.remove"} {
		b := newBot(t)
		to := b.at(place)
		b.must(b.ShowLoading(t.Context(), to, ""))
		b.must(b.ShowLoading(t.Context(), to, "refund_order"))
		shown := b.room.Signs(place)
		b.must(b.ClearLoading(t.Context(), to))
		if shown != 1 || b.room.Signs(place) != 0 {
			t.Errorf("%v had %d signs, and keeps %d", place, shown, b.room.Signs(place))
		}
		if place.Shared {
			b.wantCalls(method, 3)
			b.wantCalls("reactions.remove", 0)
		} else {
			b.wantCalls(method, 1)
			b.wantCalls("reactions.add", 1)
		}
	}
}

func TestAnAppWithoutStatusIsAskedOnce(t *testing.T) {
	b := newBot(t)
	b.server.Refuse("missing_scope", "assistant.threads.setStatus")
	for n := 1; n <= 2; n++ {
		b.must(b.ShowLoading(t.Context(), b.at(fake.Thread(n)), ""))
		if b.room.Signs(fake.Thread(n)) != 1 {
			t.Errorf("thread %d has no reaction", n)
		}
	}
	b.wantCalls("assistant.threads.setStatus", 1)
}

func TestALaterProcessClearsEitherSign(t *testing.T) {
	b := newBot(t)
	status, reaction := b.at(fake.Thread(1)), b.at(fake.Thread(2))
	b.must(b.ShowLoading(t.Context(), status, ""))
	b.server.Refuse("missing_scope", "assistant.threads.setStatus")
	b.must(b.ShowLoading(t.Context(), reaction, ""))
	b.server.Intercept(nil)
	b.login()
	for i, to := range []chat.Address{status, reaction} {
		shown := b.room.Signs(fake.Thread(i + 1))
		b.must(b.ClearLoading(t.Context(), to))
		if left := b.room.Signs(fake.Thread(i + 1)); shown != 1 || left != 0 {
			t.Errorf("thread %d had %d signs, and keeps %d", i+1, shown, left)
		}
	}
}

func TestNoMoreReactionsAreAddedThanCanBeRemoved(t *testing.T) {
	b := newBot(t)
	cfg, log := b.server.Channel(), slog.New(slog.DiscardHandler)
	cfg.Pacing = true
	b.Shell = slack.New(cfg, wire.New(cfg, faketest.NewState(t), log), log)
	b.must(b.Login(t.Context()))
	const chats = 60
	for user := 1; user <= chats; user++ {
		to := b.at(fake.DM(user))
		b.must(b.ShowLoading(t.Context(), to, ""))
		b.must(b.ClearLoading(t.Context(), to))
	}
	added := len(b.server.Requests("reactions.add"))
	if added < 20 || added == chats {
		t.Errorf("%d of %d chats got a reaction", added, chats)
	}
	b.wantCalls("reactions.remove", added)
}
