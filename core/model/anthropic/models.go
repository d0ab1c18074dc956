package anthropic

import (
	"context"
	"net/http"
	"net/url"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// ListModels asks the server which models it has. It fails with a [*model.Error], or with the context's error.
func ListModels(ctx context.Context, cfg *config.Model) ([]model.Listing, error) {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if key := cfg.APIKey.Reveal(); key != "" {
		header.Set("X-Api-Key", key)
	}
	return wire.NewClient(cfg, "/models", header).Models(ctx, url.Values{"limit": {"1000"}})
}
