package fakeslack

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/spool-bot/spool/internal/fake"
)

const signingSecret = "fake-slack-signing-secret"

// UseWebhook turns Socket Mode off. Route returns the request URL, or "" while
// no bot runs; what happens then is lost, as it is once Slack's retries are spent.
func (s *Server) UseWebhook(t testing.TB, route func() string) {
	s.locked(func() { s.route, s.hook = route, fake.NewHook(t, s.room, route, s.nextDelivery) })
}

// Sign returns the headers of a request that Slack made at a time.
func Sign(contentType string, body []byte, at time.Time) http.Header {
	mac := hmac.New(sha256.New, []byte(signingSecret))
	_, _ = fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	return http.Header{
		"Content-Type":              {contentType},
		"X-Slack-Request-Timestamp": {strconv.FormatInt(at.Unix(), 10)},
		"X-Slack-Signature":         {fmt.Sprintf("v0=%x", mac.Sum(nil))},
	}
}

// nextDelivery repeats an event until it is acknowledged. A press or command is tried once.
func (s *Server) nextDelivery() (fake.Delivery, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unacked) == 0 {
		return formDelivery(url.Values{"ssl_check": {"1"}}), true
	}
	e := s.unacked[0]
	body, _ := json.Marshal(e.Payload)
	d := fake.Delivery{Header: Sign("application/json", body, time.Now()), Body: body}
	switch e.Type {
	case "interactive":
		d = formDelivery(url.Values{"payload": {string(body)}})
	case "slash_commands":
		form := url.Values{}
		for name, value := range e.Payload.(Object) {
			form.Set(name, fmt.Sprint(value))
		}
		d = formDelivery(form)
	}
	if e.Retry > 0 {
		d.Header.Set("X-Slack-Retry-Num", strconv.Itoa(e.Retry))
		d.Header.Set("X-Slack-Retry-Reason", "http_error")
	}
	d.Done = func(status int) {
		s.locked(func() {
			s.unacked[0].Retry++
			if status == http.StatusOK || e.Type != "events_api" {
				s.unacked = s.unacked[1:]
			}
		})
	}
	return d, true
}

func formDelivery(form url.Values) fake.Delivery {
	body := []byte(form.Encode())
	return fake.Delivery{Header: Sign("application/x-www-form-urlencoded", body, time.Now()), Body: body}
}
