package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/knowledge"
)

func (b *toolbox) knowledge(cfg *config.Tool) tools.Source {
	embedder := b.cfg.Models[cfg.Knowledge.EmbeddingModel]
	return keep(b, []any{cfg, embedder}, func() (*knowledge.Base, service) {
		var embeddings model.EmbeddingProvider
		if embedder != nil {
			embeddings = b.model(embedder.Name).Embeddings(openai.NewEmbeddings(embedder))
		}
		base := knowledge.New(b.cfg, cfg, embeddings, b.log)
		return base, base.Run
	}).Tools()
}
