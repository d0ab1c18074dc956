package openai

import (
	"context"
	"net/url"
	"strings"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// ListModels asks the server which models it has. It fails with a [*model.Error], or with the context's error.
func ListModels(ctx context.Context, cfg *config.Model) ([]model.Listing, error) {
	query := url.Values{}
	if cfg.Provider == "openrouter" {
		query.Set("output_modalities", "all") // Otherwise it lists only those that write text.
	}
	listings, err := wire.NewClient(cfg, "/models", credential(cfg)).Models(ctx, query)
	if dialect(cfg) == "gemini" {
		for i := range listings {
			listings[i].ID = strings.TrimPrefix(listings[i].ID, "models/")
		}
	}
	return listings, err
}
