package config

import (
	"strings"
	"testing"
)

func TestMistakesInTheSettingsForFiles(t *testing.T) {
	const models = `
models: {claude: {provider: anthropic, model: m, api_key: some-key-of-mine}, local: {provider: vllm, model: m}}
agents: {assistant: {model: claude}}
`
	const upload = "tools: {up: {type: http, description: Up., url: 'http://h/', "
	for settings, want := range map[string]string{
		"transcription: locl":                                                 `unknown model "locl" (did you mean "local"?)`,
		"transcription: claude":                                               "the provider anthropic does not transcribe",
		"limits: {file_mb: 65}":                                               "file_mb must be at most 64",
		"tools: {draw: {type: media, model: local}}":                          "needs an action",
		"tools: {draw: {type: media, action: speak}}":                         "needs a model",
		"tools: {draw: {type: media, action: speak, model: local, retry: 2}}": "could pay twice",
		upload + "body_file: a, body: b}}":                                    "body_file is the whole body",
		upload + "send_file: true, pick: response.body}}":                     "stands without pick",
		upload + "files: {doc: '{{ args.file }}'}}}":                          "file",
	} {
		if _, err := Parse("spool.yaml", []byte(models+settings), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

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
