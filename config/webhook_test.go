package config

import (
	"strings"
	"testing"
)

func TestWebhook(t *testing.T) {
	const (
		listen   = `http: {listen: "127.0.0.1:8080"}` + "\n"
		secret   = "0123456789abcdef"
		slack    = "type: slack, bot_token: xoxb-1, "
		telegram = `type: telegram, token: "1:a", `
	)
	load := func(top, channel string) (*Config, error) {
		return Parse("spool.yaml", []byte(top+`
models: {main: {provider: ollama, model: qwen3}}
agents: {assistant: {}}
channels: {büro: {allow: {users: [1]}, `+channel+"}}"), nil)
	}
	for _, channel := range []string{slack + "webhook: true, signing_secret: " + secret, telegram + "webhook: true, secret_token: " + secret} {
		c, err := load(listen+"public_url: https://example.com/bot/", channel)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "url", c.Channels["büro"].WebhookURL, "https://example.com/bot/webhooks/b%C3%BCro")
		equal(t, "scrubbed", c.Scrub(secret), redacted)
	}
	for want, c := range map[string][2]string{
		"a webhook needs a listener":               {"", slack + "webhook: true, signing_secret: " + secret},
		"needs signing_secret":                     {listen, slack + "webhook: true"},
		"app_token is for Socket Mode":             {listen, slack + "webhook: true, app_token: xapp-1, signing_secret: " + secret},
		"signing_secret is only for webhook: true": {listen, slack + "app_token: xapp-1, signing_secret: " + secret},
		"needs secret_token":                       {listen, telegram + "webhook: true"},
		"secret_token is 16 to 256":                {listen, telegram + "webhook: true, secret_token: short"},
		"only over https":                          {listen + "public_url: http://example.com", telegram + "webhook: true, secret_token: " + secret},
		"public_url must be an address":            {"public_url: example.com", telegram + "webhook: false"},
		"webhook":                                  {listen, "type: discord, token: a, webhook: true"},
	} {
		if _, err := load(c[0], c[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", c, err, want)
		}
	}
}
