package slack_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spool-bot/spool/channels/slack"
	"github.com/spool-bot/spool/internal/fake/fakeslack"
)

const (
	asJSON = "application/json"
	asForm = "application/x-www-form-urlencoded"
	posted = `{"type": "event_callback", "event": {"type": "message", "channel": "D0000001", "user": "U0000001", "ts": "1.1", "text": "hello"}}`
)

// hookedBot returns a bot that listens on a webhook.
func hookedBot(t *testing.T, handle slack.Handler) *bot {
	b := newBot(t)
	var url atomic.Value
	url.Store("")
	b.server.UseWebhook(t, func() string { return url.Load().(string) })
	b.handle = handle
	b.login()
	front := httptest.NewServer(b.Client)
	t.Cleanup(front.Close)
	url.Store(front.URL)
	b.listen()
	return b
}

func (b *bot) request(method string, header http.Header, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, "/", strings.NewReader(body))
	r.Header = header
	b.ServeHTTP(w, r)
	return w
}

func signed(contentType, body string) http.Header {
	return fakeslack.Sign(contentType, []byte(body), time.Now())
}

func TestTheWebhookAnswersWhatIsNoEventAndTakesNothing(t *testing.T) {
	b := hookedBot(t, nil)
	const challenge, garbled = `{"type": "url_verification", "challenge": "<b>"}`, `{"event": {"type": "message", "text": 1}}`
	huge := posted + strings.Repeat(" ", 2<<20)
	for name, c := range map[string]struct {
		header http.Header
		body   string
		status int
		says   string
	}{
		"challenge":          {signed(asJSON+"; charset=utf-8", challenge), challenge, 200, "<b>"},
		"unsigned challenge": {http.Header{}, challenge, 401, "Timestamp"},
		"another's":          {signed(asJSON, challenge), posted, 401, "Signature"},
		"replayed":           {fakeslack.Sign(asJSON, []byte(posted), time.Now().Add(-6*time.Minute)), posted, 401, "clock"},
		"from the future":    {fakeslack.Sign(asJSON, []byte(posted), time.Now().Add(6*time.Minute)), posted, 401, "clock"},
		"huge":               {signed(asJSON, huge), huge, 413, "over"},
		"cut off":            {signed(asJSON, posted[:30]), posted[:30], 400, "not JSON"},
		"no form":            {signed(asForm, "%zz"), "%zz", 400, "not a form"},
		"of another type":    {signed("text/plain", posted), posted, 400, "content type"},
		"garbled":            {signed(asJSON, garbled), garbled, 200, ""},
	} {
		if w := b.request(http.MethodPost, c.header, c.body); w.Code != c.status || !strings.Contains(w.Body.String(), c.says) {
			t.Errorf("%s: got %d %q, want %d %q", name, w.Code, w.Body, c.status, c.says)
		}
	}
	if w := b.request(http.MethodGet, signed(asJSON, posted), posted); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("GET: got %d", w.Code)
	}
	if log := b.logged(); b.texts() != nil || strings.Count(log, "refused a request") != 1 || !strings.Contains(log, "cannot be decoded") || b.Health() != nil {
		t.Errorf("took %q, with health %v and the log %s", b.texts(), b.Health(), log)
	}
}

func TestTheWebhookAcknowledgesNothingThatIsNotStored(t *testing.T) {
	t.Parallel()
	var full atomic.Bool
	full.Store(true)
	b := hookedBot(t, func(context.Context, slack.Event) (string, error) {
		if full.Load() {
			return "", errors.New("the disk is full")
		}
		return "", nil
	})
	if w := b.request(http.MethodPost, signed(asJSON, posted), posted); w.Code != http.StatusServiceUnavailable {
		t.Errorf("got %d, want a status that Slack retries", w.Code)
	}
	full.Store(false)
	later := strings.NewReplacer("1.1", "2.2", "hello", "later").Replace(posted)
	b.request(http.MethodPost, signed(asJSON, later), later)
	b.hears("later")
	if !slices.Equal(b.texts(), []string{"hello", "later"}) {
		t.Errorf("took %q", b.texts())
	}
	b.shutDown()
	if b.Health() == nil {
		t.Error("a webhook that has stopped is healthy")
	}
}
