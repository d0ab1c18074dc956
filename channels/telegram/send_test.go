package telegram

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/faketelegram"
)

func (w *world) send(to Place, text string) Place {
	w.t.Helper()
	var err error
	to.Message, err = w.client.Send(w.t.Context(), to, Post{Text: text})
	if err != nil {
		w.t.Fatal(err)
	}
	return to
}

func (w *world) last(method string) faketelegram.Request {
	all := w.Requests(method)
	return all[len(all)-1]
}

func TestAFailedWriteIsClassifiedAndNotRepeated(t *testing.T) {
	for fault, class := range map[fake.Fault]channels.Class{
		fake.RateLimited: channels.Unsent, fake.Unavailable: channels.Unsent, fake.ResponseLost: channels.Unknown,
		fake.Blocked: channels.Refused, fake.MarkupRefused: channels.BadMarkup,
	} {
		w := newWorld(t).login()
		to := Place{Chat: w.UserID(1)}
		post := w.send(to, "first")
		w.Room().Inject(func(fake.Post) fake.Fault { return fault })
		_, sendErr := w.client.Send(t.Context(), to, Post{Text: "second"})
		_, fileErr := w.client.SendFile(t.Context(), to, "a.md", "", []byte("third"))
		for _, err := range []error{sendErr, fileErr, w.client.Edit(t.Context(), post, Post{Text: "fourth"})} {
			if e := wantClass(t, err, class); (e.Wait == fake.RetryAfter) != (fault == fake.RateLimited) {
				t.Errorf("fault %d asks for a wait of %v", fault, e.Wait)
			}
		}
		if calls := len(w.Requests("")); calls != 5 {
			t.Errorf("fault %d: a login and four writes took %d calls", fault, calls)
		}
	}
}

func TestOddResponsesAreClassified(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		class  channels.Class
	}{
		{401, apiError(401, "Unauthorized"), channels.Unsent},
		{400, apiError(400, "Bad Request: chat not found"), channels.Refused},
		{400, apiError(400, "Bad Request: TOPIC_CLOSED"), channels.Refused},
		{400, apiError(400, "Bad Request: ENTITIES_TOO_LONG"), channels.BadMarkup},
		{500, apiError(500, "failed: /bot"+faketelegram.Token+"/sendMessage"), channels.Unknown},
		{502, "<html>Bad Gateway</html>", channels.Unknown},
		{413, "", channels.Refused},
		{429, "slow down", channels.Unsent},
		{307, "", channels.Unsent},
		{200, `{"ok":true,"resu`, channels.Unknown},
		{200, `{"ok":true,"result":true}`, channels.Unknown},
	} {
		t.Run(c.body, func(t *testing.T) {
			w := newWorld(t).login()
			w.answerWith("sendMessage", c.status, c.body)
			_, err := w.client.Send(t.Context(), Place{Chat: w.UserID(1)}, Post{Text: "hello"})
			_ = wantClass(t, err, c.class)
		})
	}
}

func TestAFailedDialIsUnsent(t *testing.T) {
	closed := httptest.NewServer(http.NotFoundHandler())
	w := newWorld(t)
	closed.Close()
	w.cfg.APIURL = closed.URL
	_ = wantClass(t, w.tryLogin(), channels.Unsent)
}

func TestACallEndsWithItsContext(t *testing.T) {
	w := newWorld(t).login()
	ctx, cancel := context.WithCancel(t.Context())
	w.Intercept(func(_ http.ResponseWriter, r *http.Request, _ faketelegram.Request) bool {
		cancel()
		<-r.Context().Done()
		return true
	})
	_, err := w.client.Send(ctx, Place{Chat: w.UserID(1)}, Post{Text: "hello"})
	_ = wantClass(t, err, channels.Unknown)
}

func TestEditToleratesNoChangeAndReportsARemovedPost(t *testing.T) {
	w := newWorld(t).login()
	post := w.send(Place{Chat: w.UserID(1)}, "same")
	if err := w.client.Edit(t.Context(), post, Post{Text: "same"}); err != nil {
		t.Error(err)
	}
	w.Room().Remove(post.Message)
	_ = wantClass(t, w.client.Edit(t.Context(), post, Post{Text: "other"}), channels.Gone)
}

func TestTheGeneralTopicIsNotNamed(t *testing.T) {
	w := newWorld(t).login()
	w.send(Place{Chat: w.ChatID(fake.Thread(0)), Topic: "1"}, "hello")
	if got := w.Room().Text(fake.Thread(0)); got != "hello" {
		t.Errorf("the chat shows %q", got)
	}
}

func TestAMigratedGroupKeepsItsName(t *testing.T) {
	for _, announced := range []bool{true, false} {
		w := newWorld(t).login()
		group := fake.Thread(0)
		w.UseBasicGroup()
		stop := w.listen()
		w.tell(group, "before")
		before := w.heard("before").Place
		preview := w.send(before, "preview")
		stop()

		w.Migrate(announced)
		if !announced {
			w.send(before, "learned from the refusal")
		}
		w.tell(group, "after")
		w.login().listen()
		after := w.heard("after")
		if after.Place.Chat != before.Chat || after.Chat.ID != faketelegram.SupergroupID {
			t.Fatalf("%+v became %+v in %+v", before, after.Place, after.Chat)
		}

		// Numbers from the old chat mean other messages in the new one.
		calls := len(w.Requests("sendMessage"))
		w.send(before, "late")
		if w.last("sendMessage").Params.Has("reply_parameters") || len(w.Requests("sendMessage")) != calls+1 {
			t.Errorf("a late answer took %v", w.Requests("sendMessage")[calls:])
		}
		_ = wantClass(t, w.client.Edit(t.Context(), preview, Post{Text: "done"}), channels.Gone)

		answer := w.send(after.Place, "draft")
		if !w.last("sendMessage").Params.Has("reply_parameters") {
			t.Error("an answer in the new chat is no reply")
		}
		if err := w.client.Edit(t.Context(), answer, Post{Text: "final"}); err != nil || !strings.HasSuffix(w.Room().Text(group), "late\nfinal") {
			t.Errorf("got %v, and the chat shows %q", err, w.Room().Text(group))
		}
		if err := w.client.Typing(t.Context(), before); err != nil || !w.Room().Loaded(group) {
			t.Errorf("typing did not show: %v", err)
		}
	}
}

func TestAnEditCanBeFirstToLearnOfAMigration(t *testing.T) {
	w := newWorld(t).login()
	w.UseBasicGroup()
	preview := w.send(Place{Chat: w.ChatID(fake.Thread(0))}, "preview")
	w.Migrate(false)
	_ = wantClass(t, w.client.Edit(t.Context(), preview, Post{Text: "done"}), channels.Gone)
	w.send(preview, "done")
	if calls := w.Requests("sendMessage"); len(calls) != 2 {
		t.Errorf("two posts took %v", calls)
	}
}
