package config

import "testing"

func TestVisionIsGuessedFromProviderAndName(t *testing.T) {
	for _, c := range []struct {
		provider, model string
		want            bool
	}{
		{"openai", "gpt-5", true}, {"openai", "gpt-4o-mini", true}, {"openai", "gpt-3.5-turbo", false}, {"azure", "o3-mini", false},
		{"anthropic", "claude-sonnet-4-5", true}, {"deepseek", "deepseek-chat", false}, {"openrouter", "deepseek/deepseek-r1", false},
		{"ollama", "qwen3", false}, {"ollama", "qwen2.5vl:7b", true}, {"ollama", "llama3.2-vision", true}, {"groq", "meta-llama/llama-4-scout", true},
	} {
		if got := (&Model{Provider: c.provider, Model: c.model}).seesImages(); got != c.want {
			t.Errorf("%s on %s: got %v", c.model, c.provider, got)
		}
	}
}
