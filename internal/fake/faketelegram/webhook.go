package faketelegram

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/fake"
)

// SecretToken is the one in Settings after UseWebhook.
const SecretToken = "fake-telegram-secret_token"

var secretForm = regexp.MustCompile(`^[\w-]{1,256}$`)

// webhook is what setWebhook registered, and how delivering to it last failed.
type webhook struct {
	url, secret string
	failure     string
	failed      time.Time
}

// UseWebhook has Settings ask for a webhook. Whatever URL the bot registers,
// updates go to the one that route returns, which is "" while no bot runs.
func (s *Server) UseWebhook(t testing.TB, route func() string) {
	s.locked(func() { s.hook = fake.NewHook(t, s.room, route, s.nextDelivery) })
}

// SetWebhook registers a URL with SecretToken, as the operator or another program might.
func (s *Server) SetWebhook(url string) {
	s.locked(func() { s.webhook = webhook{url: url, secret: SecretToken} })
}

// Webhook returns the URL that is registered, if any.
func (s *Server) Webhook() (url string) {
	s.locked(func() { url = s.webhook.url })
	return url
}

// setWebhook also serves deleteWebhook, which names no URL.
func (s *Server) setWebhook(r Request) *refusal {
	url, secret := r.Params.Get("url"), r.Params.Get("secret_token")
	if url != "" && !strings.HasPrefix(url, "https://") || secret != "" && !secretForm.MatchString(secret) {
		return s.malformed(r, "bad webhook")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Params.Has("allowed_updates") && json.Unmarshal([]byte(r.Params.Get("allowed_updates")), &s.kinds) != nil {
		return s.malformed(r, "allowed_updates is no list of strings")
	}
	if r.Params.Get("drop_pending_updates") == "true" {
		s.pending = nil
	}
	s.webhook = webhook{url: url, secret: secret}
	s.hook.Wake()
	return nil
}

func (s *Server) webhookInfo() Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	info := Object{"url": s.webhook.url, "has_custom_certificate": false, "pending_update_count": len(s.pending)}
	if s.webhook.failure != "" {
		info["last_error_date"], info["last_error_message"] = s.webhook.failed.Unix(), s.webhook.failure
	}
	return info
}

// nextDelivery sends an update only once the one before it is acknowledged.
func (s *Server) nextDelivery() (fake.Delivery, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := fake.Delivery{Header: http.Header{"Content-Type": {"application/json"}, "X-Telegram-Bot-Api-Secret-Token": {s.webhook.secret}}}
	update := Object{"update_id": s.lastUpdate}
	if len(s.pending) > 0 {
		update = s.pending[0]
		d.Done = func(status int) {
			defer s.room.Changed()
			s.locked(func() { s.delivered(update["update_id"], status) })
		}
	}
	d.Body, _ = json.Marshal(update)
	return d, s.webhook.url != "" && !s.revoked
}

// delivered needs the lock.
func (s *Server) delivered(id any, status int) {
	switch status {
	case http.StatusOK:
		s.pending = slices.DeleteFunc(s.pending, func(u Object) bool { return u["update_id"] == id })
	case 0:
		s.webhook.failed, s.webhook.failure = time.Now(), "Connection refused"
	default:
		s.webhook.failed, s.webhook.failure = time.Now(), fmt.Sprint("Wrong response from the webhook: ", status, " ", http.StatusText(status))
	}
}
