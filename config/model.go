package config

import (
	"encoding/json"
	"time"
)

// Protocol is the API that a model is reached through.
type Protocol string

// The protocols that Spool speaks.
const (
	OpenAI    Protocol = "openai"
	Anthropic Protocol = "anthropic"
	Scripted  Protocol = "scripted"
)

// Model is one entry under models.
type Model struct {
	Name string `yaml:"-"`
	// Provider names a preset, which gives Protocol and the defaults of BaseURL and APIKey:
	// openai, anthropic, gemini, openrouter, azure, deepseek, groq, ollama, vllm, llamacpp or scripted.
	Provider string   `yaml:"provider"`
	Protocol Protocol `yaml:"-"`
	// BaseURL has no trailing slash, and includes the version, as in https://api.anthropic.com/v1.
	BaseURL string `yaml:"base_url"`
	APIKey  Secret `yaml:"api_key"`
	// Model is the provider's name for it.
	Model string `yaml:"model"`
	// Fallback names the models to try, in order, when this one fails.
	Fallback []string `yaml:"fallback"`

	// ContextWindow is in tokens, for request and reply together. Default: by preset.
	ContextWindow int `yaml:"context_window"`
	// MaxTokens caps a reply. Zero leaves that to the provider, where it allows.
	MaxTokens int `yaml:"max_tokens"`
	// MaxTokensField is "max_tokens" or "max_completion_tokens". Empty chooses by provider and model.
	MaxTokensField string `yaml:"max_tokens_field"`
	// Thinking is Anthropic's budget of thinking tokens. Zero sends none.
	Thinking int `yaml:"thinking"`
	// NativeSchema reports that the provider takes a JSON Schema for its answer. Default: by preset.
	NativeSchema bool `yaml:"native_schema"`
	// Params are further top-level fields of each request. A null removes a field.
	Params map[string]json.RawMessage `yaml:"params"`
	// Headers are further headers of each request.
	Headers map[string]Secret `yaml:"headers"`

	// IdleTimeout is how long the model may be silent. Default: 2m.
	IdleTimeout time.Duration `yaml:"idle_timeout"`
	// Retry covers failures that may pass. Default: 3 tries, 500ms, doubling.
	Retry Retry `yaml:"retry"`
	// Cooldown is how long a failed model is passed over for its fallbacks. Default: 30s.
	Cooldown time.Duration `yaml:"cooldown"`
	// MaxConcurrent caps calls at once. Zero is no cap.
	MaxConcurrent int   `yaml:"max_concurrent"`
	Price         Price `yaml:"price"`

	// Script is the rules of a scripted model, read from the file that the script key names.
	Script []ScriptRule `yaml:"-"`
}

// Price is money for a million tokens.
type Price struct {
	Input  float64 `yaml:"input"`
	Output float64 `yaml:"output"`
	// Cached is for input read from the provider's cache. Default: Input.
	Cached float64 `yaml:"cached"`
}

// Retry bounds repeated attempts.
type Retry struct {
	// Tries counts the first attempt too.
	Tries int           `yaml:"tries"`
	Wait  time.Duration `yaml:"wait"`
}
