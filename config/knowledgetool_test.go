package config

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestKnowledge(t *testing.T) {
	dir := folder(t, map[string]string{"notes.md": ""})
	load := func(tools string) (*Config, error) {
		return Parse(filepath.Join(dir, "spool.yaml"), []byte(`
models: {main: {provider: ollama, model: qwen3}, embed: {provider: ollama, model: nomic-embed-text}}
agents: {assistant: {tools: [a, b]}}
tools:
  a: {type: knowledge, folder: ., embedding_model: embed, approval: true}
  b: {type: knowledge, `+tools+"}"), nil)
	}
	c, err := load("folder: ., prefix: hr")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "default model", c.DefaultModel(), "main")
	equal(t, "folder", c.Tools["a"].Knowledge.Dir, dir)
	equal(t, "a's tools", c.Tools["a"].offers(), []string{"find_file", "search_text", "read_file", "semantic_search"})
	equal(t, "b's tools", c.Tools["b"].offers(), []string{"hr_find_file", "hr_search_text", "hr_read_file"})
	equal(t, "approval", []bool{c.ApprovalOf("a/read_file") != nil, c.ApprovalOf("b/read_file") != nil}, []bool{true, false})

	for settings, want := range map[string]string{
		"prefix: hr":                                  `6:3: the tool "b" needs a folder`,
		"prefix: hr, folder: gone":                    "6:44: there is no folder ",
		"prefix: hr, folder: notes.md":                "notes.md is a file: name a folder",
		"folder: ., prefix: 'h r'":                    "6:43: prefix must be",
		"folder: .":                                   `"a" and "b" both give this agent a tool named find_file`,
		"folder: ., prefix: x, embedding_model: embd": `unknown model "embd" (did you mean "embed"?)`,
		"folder: ., prefix: x, embedding_model: main": "models has none for chat",
	} {
		if _, err := load(settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

func TestEmbeddingsNeedACompatibleProvider(t *testing.T) {
	_, err := Parse("spool.yaml", []byte(`
models: {claude: {provider: anthropic, model: m, api_key: some-key-of-mine}}
agents: {assistant: {model: claude}}
tools: {docs: {type: knowledge, folder: ., embedding_model: claude}}`), nil)
	if err == nil || !strings.Contains(err.Error(), "4:61: the provider anthropic has no embeddings") {
		t.Errorf("got %v", err)
	}
}
