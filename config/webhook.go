package config

import (
	"net/url"
	"regexp"
	"strings"
)

// secretToken matches the characters that Telegram takes.
var secretToken = regexp.MustCompile(`^[\w-]+$`)

// checkWebhook checks the keys that choose between a webhook and a connection of the bot's own.
func (ch *Channel) checkWebhook(l *loader) {
	c := l.config
	secret, key := &ch.SigningSecret, "signing_secret"
	if ch.Type == "telegram" {
		secret, key = &ch.SecretToken, "secret_token"
	}
	if !ch.Webhook {
		if l.given(secret) {
			l.fail(secret, "%s is only for webhook: true", key)
		}
		return
	}
	if c.HTTP.Listen == "" {
		l.fail(&ch.Webhook, `a webhook needs a listener, as in http: {listen: "127.0.0.1:8080"}`)
	}
	l.need(ch, secret, "the channel %q needs %s for its webhook", ch.Name, key)
	if l.given(&ch.AppToken) {
		l.fail(&ch.AppToken, "app_token is for Socket Mode: a webhook takes signing_secret in its place")
	}
	if c.PublicURL != "" {
		ch.WebhookURL = c.PublicURL + "/webhooks/" + url.PathEscape(ch.Name)
	}
	if ch.Type != "telegram" {
		return
	}
	if token := secret.Reveal(); token != "" && (len(token) < 16 || len(token) > 256 || !secretToken.MatchString(token)) {
		l.fail(secret, "secret_token is 16 to 256 ASCII letters, digits, _ or -, such as openssl rand -hex 32 gives")
	}
	if strings.HasPrefix(c.PublicURL, "http:") && ch.APIURL == platformURL(ch.Type) {
		l.fail(&c.PublicURL, "Telegram calls a webhook only over https")
	}
}
