package telegram

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/fake"
	"github.com/spool-bot/spool/internal/fake/faketelegram"
)

const publicURL = "https://spool.invalid/webhooks/phone"

// hookedWorld is a world whose bot has a webhook, which it registers if it is given a URL.
func hookedWorld(t *testing.T, url string) *world {
	w := newWorld(t)
	w.cfg.Webhook, w.cfg.WebhookURL, w.cfg.SecretToken = true, url, config.NewSecret(faketelegram.SecretToken)
	return w.login()
}

// forward has Telegram's requests reach a handler.
func (w *world) forward(to http.Handler) {
	front := httptest.NewServer(to)
	w.t.Cleanup(front.Close)
	w.UseWebhook(w.t, func() string { return front.URL })
}

func (w *world) request(secret, body string) *httptest.ResponseRecorder {
	answer, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header.Set(secretHeader, secret)
	w.client.ServeHTTP(answer, r)
	return answer
}

func TestTheWebhookAnswersWhatIsNoUpdateAndTakesNothing(t *testing.T) {
	const update = `{"update_id": 1, "message": {"message_id": 1, "chat": {"id": 1}, "text": "hello"}}`
	w := hookedWorld(t, publicURL)
	if got := w.request(faketelegram.SecretToken, update); got.Code != http.StatusServiceUnavailable {
		t.Errorf("before Listen: got %d", got.Code)
	}
	w.forward(w.client)
	w.listen()
	for name, c := range map[string]struct {
		secret, body string
		status       int
		says         string
	}{
		"no secret":    {"", update, 401, "secret_token"},
		"wrong secret": {faketelegram.SecretToken + "x", update, 401, "secret_token"},
		"huge":         {faketelegram.SecretToken, update + strings.Repeat(" ", 2<<20), 413, "over"},
		"cut off":      {faketelegram.SecretToken, update[:30], 400, "not JSON"},
		"garbled":      {faketelegram.SecretToken, `{"message": {"text": 1}}`, 200, ""},
	} {
		if got := w.request(c.secret, c.body); got.Code != c.status || !strings.Contains(got.Body.String(), c.says) {
			t.Errorf("%s: got %d %q, want %d %q", name, got.Code, got.Body, c.status, c.says)
		}
	}
	w.wantHandled()
	w.awaitLog("cannot be decoded")
}

func TestTwoNodesMakeOneAlbum(t *testing.T) {
	w := hookedWorld(t, publicURL)
	one := w.client
	w.launch(w.record)
	w.await("the webhook is registered", func() bool { return w.Webhook() != "" })
	other := w.login().client
	w.launch(w.record)
	w.await("both have registered it", func() bool { return len(w.Requests("setWebhook")) == 2 })
	turns := make(chan *Client, 2)
	turns <- one
	turns <- other
	w.forward(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		next := <-turns
		turns <- next
		next.ServeHTTP(answer, r)
	}))
	file := fake.File{Data: []byte(picture)}
	w.Say(fake.Message{Place: fake.DM(1), User: 1, Text: "compare", Files: []fake.File{file, file, file}})
	w.tell(fake.DM(1), "after")
	w.wantAlbums("1+3 compare", "after")
}

func TestAWebhookThatTheOperatorRegistersSkipsWhatIsOld(t *testing.T) {
	w := hookedWorld(t, "")
	w.tellAged("old", time.Minute)
	w.forward(w.client)
	w.launch(w.record)
	w.awaitLog("the bot has no webhook")
	if w.client.Health() == nil {
		t.Error("healthy without a webhook")
	}
	w.SetWebhook(publicURL)
	w.tell(fake.DM(1), "new")
	w.wantHandled("new")
	if err := w.client.Health(); err != nil || len(w.Requests("setWebhook")) > 0 {
		t.Errorf("health is %v, after %d registrations", err, len(w.Requests("setWebhook")))
	}
}

func TestHealthTellsWhyUpdatesDoNotGetThrough(t *testing.T) {
	t.Parallel()
	w := hookedWorld(t, publicURL)
	w.forward(http.NotFoundHandler())
	w.launch(w.record)
	w.await("the webhook is registered", func() bool { return w.Webhook() != "" })
	w.tell(fake.DM(1), "hello")
	w.awaitLog("404 Not Found")
	if w.client.Health() == nil {
		t.Error("healthy though nothing arrives")
	}
}

func TestPollingRemovesOnlyTheWebhookThatSpoolRegistered(t *testing.T) {
	w := hookedWorld(t, publicURL)
	stop := w.launch(w.record)
	w.await("the webhook is registered", func() bool { return w.Webhook() == publicURL })
	stop()
	w.tell(fake.DM(1), "meanwhile")
	w.cfg.Webhook = false
	stop = w.login().listen()
	w.wantHandled("meanwhile")
	stop()

	w.SetWebhook("https://other.invalid")
	w.login().launch(w.record)
	w.awaitLog("the bot has a webhook")
	if w.Webhook() == "" {
		t.Error("another program's webhook was removed")
	}
}
