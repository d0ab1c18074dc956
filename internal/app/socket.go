package app

import (
	"net/http"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/inspect"
)

// socketHandler returns what the owner-only socket serves.
func (a *app) socketHandler(cfg *config.Config) http.Handler {
	return inspect.Handler(a.store, cfg.DataDir, cfg.Timezone)
}
