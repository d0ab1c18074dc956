package config

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/spool-bot/spool/config/internal/variable"
)

// FromEnv builds the config that stands in for a file: the agent "assistant", which
// can delegate to a copy of itself, the model "main" if the variables name one, and a
// channel named after each platform whose token is set. Models is empty if they name none.
func FromEnv(env func(string) (string, bool)) (*Config, error) { return StandardTypes().FromEnv(env) }

// FromEnv is the function [FromEnv] for these types.
func (t Types) FromEnv(env func(string) (string, bool)) (*Config, error) {
	l := t.newLoader("environment", env)
	l.implicit = true
	l.locate = func(node *yaml.Node) string {
		if parts := variable.Form.FindStringSubmatch(node.Value); parts != nil {
			return parts[1]
		}
		return l.name
	}
	get := func(name string) string {
		value, _ := l.env(name)
		return strings.TrimSpace(value)
	}

	// The document only refers to variables, so that no value can change its structure.
	document := `
data_dir: "${SPOOL_DATA_DIR:-data}"
database_url: "${SPOOL_DATABASE_URL:-}"
http: {listen: "${SPOOL_LISTEN:-}"}
agents: {assistant: {instructions: You are a helpful assistant in a chat. Keep your answers short., subagents: [self]}}
models: {` + modelFromEnv(get) + "}\nchannels:\n"
	document += t.channelsFromEnv(get)
	return l.load([]byte(document))
}

// modelFromEnv prefers OpenAI's variables, unless the model is plainly Anthropic's.
func modelFromEnv(get func(string) string) string {
	openai := get("OPENAI_BASE_URL") != "" || get("OPENAI_API_KEY") != ""
	claude := strings.HasPrefix(get("SPOOL_MODEL"), "claude") && get("OPENAI_BASE_URL") == ""
	switch {
	case get("ANTHROPIC_API_KEY") != "" && (claude || !openai):
		// Anthropic's own clients take this address without its version.
		version := "/v1"
		if base := get("ANTHROPIC_BASE_URL"); base == "" || strings.Contains(base, "/v1") {
			version = ""
		} else if strings.HasSuffix(base, "/") {
			version = "v1"
		}
		return `main: {provider: anthropic, base_url: "${ANTHROPIC_BASE_URL:-}` + version +
			`", api_key: "${ANTHROPIC_API_KEY}", model: "${SPOOL_MODEL:-}"}`
	case openai:
		return `main: {provider: openai, base_url: "${OPENAI_BASE_URL:-}", api_key: "${OPENAI_API_KEY:-}", model: "${SPOOL_MODEL:-}"}`
	}
	return ""
}
