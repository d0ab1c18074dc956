package app

import (
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/knowledge"
)

func (b *toolbox) knowledge(cfg *config.Tool) tools.Source {
	var embeddings model.EmbeddingProvider
	if settings := b.cfg.Models[cfg.Knowledge.EmbeddingModel]; settings != nil {
		embeddings = openai.NewEmbeddings(settings)
	}
	base := knowledge.New(b.cfg, cfg, embeddings, b.log)
	b.services = append(b.services, base.Run)
	return base.Tools()
}
