package agents

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/knowledge"
)

func (b *Builder) knowledge(cfg *config.Tool) tools.Source {
	embedder := b.Config.Models[cfg.Knowledge.EmbeddingModel]
	return shared(b, []any{cfg, embedder}, func() (*knowledge.Base, Service) {
		var embeddings model.EmbeddingProvider
		if embedder != nil {
			embeddings = b.Model(embedder.Name).Embeddings(openai.NewEmbeddings(embedder))
		}
		base := knowledge.New(b.Config, cfg, embeddings, b.Log)
		return base, base.Run
	}).Tools()
}
