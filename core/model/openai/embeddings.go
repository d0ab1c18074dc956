package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// Embeddings is one embedding model on an OpenAI-compatible server.
type Embeddings struct {
	cfg  *config.Model
	http *wire.Client
}

var _ model.EmbeddingProvider = (*Embeddings)(nil)

// NewEmbeddings returns the client of an embedding model. It does no I/O.
func NewEmbeddings(cfg *config.Model) *Embeddings {
	return &Embeddings{cfg, wire.NewClient(cfg, "/embeddings", credential(cfg))}
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

// Embed implements [model.EmbeddingProvider].
func (e *Embeddings) Embed(ctx context.Context, texts []string) (vectors [][]float32, tokens int64, err error) {
	request := func() wire.Fields { return wire.Fields{"model": e.cfg.Model, "input": texts}.With(e.cfg.Params) }
	err = e.http.Post(ctx, request, func(stream *wire.Stream) error {
		body, err := stream.Next()
		if err != nil {
			return err
		}
		var reply struct {
			Data  []embedding     `json:"data"`
			Error json.RawMessage `json:"error"`
			Usage struct {
				Prompt int64 `json:"prompt_tokens"`
				Total  int64 `json:"total_tokens"`
			} `json:"usage"`
		}
		if err := json.Unmarshal(body, &reply); err != nil {
			return fmt.Errorf("decode the embeddings: %w", err)
		} else if wire.Present(reply.Error) {
			return wire.Classify(0, body)
		}
		tokens = max(reply.Usage.Prompt, reply.Usage.Total)
		vectors, err = inOrder(reply.Data, len(texts))
		return err
	})
	return vectors, tokens, err
}

// inOrder sorts by index. A server that sends none keeps its own order.
func inOrder(data []embedding, want int) ([][]float32, error) {
	if len(data) != want {
		return nil, fmt.Errorf("the server sent %d embeddings for %d texts", len(data), want)
	}
	slices.SortStableFunc(data, func(a, b embedding) int { return a.Index - b.Index })
	vectors := make([][]float32, len(data))
	for i, item := range data {
		vectors[i] = item.Vector
		if len(item.Vector) == 0 || len(item.Vector) != len(vectors[0]) {
			return nil, fmt.Errorf("the server sent embeddings of %d and %d dimensions", len(vectors[0]), len(item.Vector))
		}
	}
	return vectors, nil
}
