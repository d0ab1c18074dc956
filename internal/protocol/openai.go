// Package protocol holds the built-in model protocols as kinds, one in each file.
package protocol

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/internal/kind"
)

// OpenAI returns the protocol of OpenAI and of the servers that are compatible with it.
func OpenAI() kind.Protocol {
	return kind.Protocol{
		Type:       config.StandardTypes().Protocol(config.OpenAI),
		Connect:    func(cfg *config.Model) model.Provider { return openai.New(cfg) },
		List:       listOpenAI,
		Embeddings: func(cfg *config.Model) model.EmbeddingProvider { return openai.NewEmbeddings(cfg) },
		Media:      func(cfg *config.Model, limit int64) kind.Media { return openai.NewMedia(cfg, limit) },
	}
}

func listOpenAI(ctx context.Context, cfg *config.Model) ([]model.Listing, error) {
	if cfg.Preset().Deployments {
		return nil, &model.Error{Failure: model.NotFound, Detail: "Azure lists base models, and not deployments"}
	}
	return openai.ListModels(ctx, cfg)
}
