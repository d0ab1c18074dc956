// Package anthropic speaks the Messages API, with prompt caching and thinking.
package anthropic

import (
	"context"
	"net/http"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// Client is one model behind the Messages API.
type Client struct {
	cfg  *config.Model
	http *wire.Client
	// These hold what the model's refusals have taught.
	thinking    *wire.Ladder[thinking]
	roomToThink *wire.Ladder[int]
}

var _ model.Provider = (*Client)(nil)

// New returns the client of a model. It does no I/O.
func New(cfg *config.Model) *Client {
	return &Client{
		cfg:         cfg,
		http:        wire.NewClient(cfg, "/messages", headers(cfg)),
		thinking:    wire.NewLadder(waysToThink(cfg)...),
		roomToThink: wire.NewLadder(roomsToThink(cfg)...),
	}
}

func headers(cfg *config.Model) http.Header {
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if key := cfg.APIKey.Reveal(); key != "" {
		header.Set("X-Api-Key", key)
	}
	return header
}

// Complete implements [model.Provider].
func (c *Client) Complete(ctx context.Context, p model.Prompt) (model.Completion, error) {
	r := reply{text: wire.Text{Preview: p.Preview}}
	f := form{c.thinking.Current(), c.roomToThink.Current()}
	if err := c.http.Post(ctx, func() wire.Fields { return c.request(p, f) }, r.read); err != nil {
		if refusal := wire.Refusal(err); refusal != nil {
			refusal.Adjusted = f.adjust(refusal)
		}
		return r.Completion, err
	}
	r.Message = r.message(c.http.Origin)
	return r.Completion, nil
}
