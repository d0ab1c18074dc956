package anthropic

import (
	"context"
	"net/url"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// ListModels asks the server which models it has. It fails with a [*model.Error], or with the context's error.
func ListModels(ctx context.Context, cfg *config.Model) ([]model.Listing, error) {
	return wire.NewClient(cfg, "/models", headers(cfg)).Models(ctx, url.Values{"limit": {"1000"}})
}
