// Package openai speaks the Chat Completions API, in the dialects of the many
// servers that offer it. It reads tolerantly and writes strictly.
package openai

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/internal/toolschema"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// Client is one model on an OpenAI-compatible server.
type Client struct {
	cfg            *config.Model
	http           *wire.Client
	dialect        string
	maxTokensField string
	// unopened reports that the last answer began with thinking that no tag
	// announced. Nothing can tell that from an answer as it streams, so there are no previews.
	unopened atomic.Bool
}

var _ model.Provider = (*Client)(nil)

// New returns the client of a model. It does no I/O.
func New(cfg *config.Model) *Client {
	return &Client{cfg: cfg, http: wire.NewClient(cfg, "/chat/completions", credential(cfg)), dialect: dialect(cfg), maxTokensField: maxTokensField(cfg)}
}

func credential(cfg *config.Model) http.Header {
	header := http.Header{}
	switch key := cfg.APIKey.Reveal(); {
	case key == "":
	case cfg.Provider == "azure":
		header.Set("Api-Key", key)
	default:
		header.Set("Authorization", "Bearer "+key)
	}
	return header
}

// dialect names the service, also where it is configured as a plain compatible server.
func dialect(cfg *config.Model) string {
	switch host, _, _ := strings.Cut(strings.TrimPrefix(cfg.BaseURL, "https://"), "/"); host {
	case "api.deepseek.com":
		return "deepseek"
	case "api.groq.com":
		return "groq"
	case "generativelanguage.googleapis.com":
		return "gemini"
	}
	return cfg.Provider
}

// AdaptSchema implements [model.SchemaAdapter]. Gemini is known by its name too, as gateways pass schemas on as they are.
func (c *Client) AdaptSchema(schema json.RawMessage) (json.RawMessage, error) {
	if c.dialect == "gemini" || strings.Contains(strings.ToLower(c.cfg.Model), "gemini") {
		return toolschema.Gemini(schema)
	}
	return schema, nil
}

// reasoningModel matches OpenAI's models that refuse max_tokens, wherever they are served.
var reasoningModel = regexp.MustCompile(`(?i)(^|[/.:])(gpt-[5-9]|o[1-9]($|-))`)

func maxTokensField(cfg *config.Model) string {
	switch {
	case cfg.MaxTokensField != "":
		return cfg.MaxTokensField
	case cfg.Provider == "azure", strings.HasPrefix(cfg.BaseURL, "https://api.openai.com/"), reasoningModel.MatchString(cfg.Model):
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// Complete implements [model.Provider].
func (c *Client) Complete(ctx context.Context, p model.Prompt) (model.Completion, error) {
	var r reply
	if !c.unopened.Load() {
		r.text.Preview = p.Preview
	}
	if err := c.http.Post(ctx, func() wire.Fields { return c.request(p) }, r.read); err != nil {
		return r.Completion, err
	}
	r.Message = r.message(c.http.Origin)
	if r.Message.Text != "" {
		var unopened bool
		r.Message.Text, unopened = wire.CutUnopened(r.Message.Text)
		c.unopened.Store(unopened)
	}
	return r.Completion, nil
}
