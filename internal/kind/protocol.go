package kind

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/openai"
)

// Protocol is an API through which models are reached. Only Type and Connect are required.
// The config refuses a use that needs a function which is nil. No constructor does I/O.
type Protocol struct {
	// Type gives its name, the providers that speak it, its settings and their checks.
	Type config.ProtocolType
	// Connect returns the chat client of a model that has a name.
	Connect func(cfg *config.Model) model.Provider
	// List asks a provider for its models. The error is a [*model.Error], or the context's.
	List func(ctx context.Context, cfg *config.Model) ([]model.Listing, error)
	// Embeddings returns the client of a model that turns texts into vectors.
	Embeddings func(cfg *config.Model) model.EmbeddingProvider
	// Media returns the client of a model that transcribes, speaks or draws files of at most limit bytes.
	Media func(cfg *config.Model, limit int64) Media
	// Probe tries for doctor what is particular to the protocol. Each model is then tried in the ways that the config uses it.
	Probe func(ctx context.Context, cfg *config.Model, r Report)
	// Questions are what spool init asks beside the address, the key and the model's name.
	Questions []Question
	// CompleteBaseURL turns an address that is given to spool init into a base_url.
	CompleteBaseURL func(url string) string
}

// Media is a model that transcribes, speaks or draws. Each method makes a single attempt, and fails with a [*model.Error] or the context's error.
type Media interface {
	Transcribe(ctx context.Context, recording openai.Upload) (string, model.Work, error)
	Speak(ctx context.Context, text string) ([]byte, model.Work, error)
	Draw(ctx context.Context, prompt string, original *openai.Upload) ([]openai.Picture, model.Work, error)
}

// configType returns Type with the traits that follow from which functions the protocol has.
func (p Protocol) configType() config.ProtocolType {
	t := p.Type
	t.Traits.Lists, t.Traits.Embeds, t.Traits.Media = p.List != nil, p.Embeddings != nil, p.Media != nil
	return t
}
