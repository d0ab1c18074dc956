package app

import (
	"net/http"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/shell"
)

// webhooks is the handlers of the channels that have a webhook, by name.
type webhooks map[string]http.Handler

func newWebhooks(cfg *config.Config, platforms map[string]shell.Platform) webhooks {
	hooks := webhooks{}
	for name, platform := range platforms {
		if handler, ok := platform.(http.Handler); ok && cfg.Channels[name].Webhook {
			hooks[name] = handler
		}
	}
	return hooks
}

func (hooks webhooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler := hooks[r.PathValue("channel")]
	if handler == nil {
		http.Error(w, "no channel of that name has a webhook", http.StatusNotFound)
		return
	}
	handler.ServeHTTP(w, r)
}
