package slack

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/spool-bot/spool/channels"
)

const (
	// signatureWindow is how far a request's timestamp may be from this machine's clock.
	signatureWindow = 5 * time.Minute
	// retryWindow is for how long Slack repeats an event that was not acknowledged.
	retryWindow = 5 * time.Minute
	// tokenCheck is how often the token is tried where no socket shows that Slack is there.
	tokenCheck = time.Minute
)

// webhookDelivery is a delivery that came to the webhook.
type webhookDelivery struct {
	delivery
	// missed reports that Slack could not get through with it before.
	missed bool
}

// ServeHTTP is the app's request URL for events, commands and interactivity. It may be called at any time.
func (c *Client) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	body, ok := channels.ReadWebhook(w, r)
	if !ok {
		return
	}
	if err := c.verify(r.Header, body, arrived); err != nil {
		c.forgeries.Do(func() { c.log.Warn("refused a request to the webhook", "err", err) })
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	e, err := unwrap(r.Header.Get("Content-Type"), body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var handshake struct{ Type, Challenge string }
	if json.Unmarshal(e.Payload, &handshake) == nil && handshake.Type == "url_verification" {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, handshake.Challenge)
		return
	}
	d, err := decode(e.Type, e.Payload)
	if err != nil {
		c.log.Warn("skipping an event that cannot be decoded", "type", e.Type, "err", err)
		return
	}
	missed := slices.Contains([]string{"connection_failed", "ssl_error", "http_error"}, r.Header.Get("X-Slack-Retry-Reason"))
	c.gate.Pass(w, webhookDelivery{d, missed}, arrived.Add(ackBy))
}

// verify checks that a request has Slack's signature and a recent timestamp.
func (c *Client) verify(header http.Header, body []byte, now time.Time) error {
	stamp, secret := header.Get("X-Slack-Request-Timestamp"), c.cfg.SigningSecret.Reveal()
	seconds, err := strconv.ParseInt(stamp, 10, 40)
	if err != nil {
		return errors.New("X-Slack-Request-Timestamp is missing, or no time")
	}
	if now.Sub(time.Unix(seconds, 0)).Abs() > signatureWindow {
		return fmt.Errorf("X-Slack-Request-Timestamp is more than %v from the server's clock", signatureWindow)
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("v0:" + stamp + ":"))
	mac.Write(body)
	if secret == "" || !hmac.Equal([]byte(header.Get("X-Slack-Signature")), []byte("v0="+hex.EncodeToString(mac.Sum(nil)))) {
		return errors.New("X-Slack-Signature does not match signing_secret")
	}
	return nil
}

// unwrap returns the envelope in which a request's body would have come over a socket.
func unwrap(contentType string, body []byte) (e envelope, err error) {
	switch mediaType, _, _ := mime.ParseMediaType(contentType); mediaType {
	case "application/json":
		e = envelope{Type: "events_api", Payload: body}
	case "application/x-www-form-urlencoded":
		form, err := url.ParseQuery(string(body))
		if err != nil {
			return e, errors.New("the body is not a form")
		}
		e = formEnvelope(form)
	default:
		return e, errors.New("the content type must be application/json or application/x-www-form-urlencoded")
	}
	if !json.Valid(e.Payload) {
		return e, errors.New("the payload is not JSON")
	}
	return e, nil
}

func formEnvelope(form url.Values) envelope {
	if form.Has("payload") {
		return envelope{Type: "interactive", Payload: []byte(form.Get("payload"))}
	}
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	payload, _ := json.Marshal(fields)
	if form.Has("ssl_check") {
		return envelope{Type: "ssl_check", Payload: payload}
	}
	return envelope{Type: "slash_commands", Payload: payload}
}

// stayOpen takes the webhook's events until ctx ends.
func (l *listener) stayOpen(ctx context.Context) {
	// Slack gives up on an event after a few tries, so a start and a sign of an outage both call for history.
	catchUp := &rate.Sometimes{Interval: retryWindow}
	reread := func() { l.feed.Connected(ctx) }
	catchUp.Do(reread)
	l.pulse.Beat(2 * tokenCheck)
	defer l.gate.Open(ctx, func(h webhookDelivery, ack func()) {
		if h.missed {
			catchUp.Do(reread)
		}
		l.dispatch(ctx, h.delivery, ack)
		// Only an arrival shows that Slack gets through, so nothing else moves the cursor.
		l.feed.Alive(ctx)
	})()
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(tokenCheck):
		}
		if err := l.Login(ctx); err != nil {
			l.failed(ctx, err)
		} else {
			l.pulse.Beat(2 * tokenCheck)
		}
	}
}
