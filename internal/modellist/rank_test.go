package modellist

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/catalog"
)

var today = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

// oldestFirst returns a list whose models were made in the order of their names.
func oldestFirst(names string) List {
	fields := strings.Fields(names)
	list := make(List, len(fields))
	for i, name := range fields {
		list[i].ID, list[i].Created = name, today.AddDate(0, 0, i-len(fields))
	}
	return list
}

func TestTheMainstreamChatModelIsBest(t *testing.T) {
	for want, names := range map[string]string{
		"gpt-6.2-sol":         "gpt-4o gpt-6.1-sol gpt-6.2-sol gpt-6.2-astra gpt-6.2-terra gpt-7-luna gpt-7-mini gpt-7-pro gpt-7-chat-latest gpt-8-preview o9",
		"claude-sonnet-5-5":   "claude-sonnet-5 claude-sonnet-5-5 claude-opus-5-5 claude-haiku-5-5 claude-fable-5-2",
		"openai/gpt-6.1-sol":  "openai/gpt-6.1-sol acme/roleplay-70b openai/gpt-6.1-sol:batch",
		"openai/gpt-oss-120b": "openai/gpt-oss-120b llama-3.1-8b-instant groq/compound allam-2-7b",
		"kimi-k2-instruct":    "kimi-k2-instruct nomic-embed-text:latest qwen3-coder:30b",
		"gpt-7-nano":          "gpt-7-nano text-embedding-4",
	} {
		list := oldestFirst(names)
		for range 2 {
			if best := list.Best(Chat, today); best[0] != want {
				t.Errorf("got %q, want %s first", best, want)
			}
			slices.Reverse(list)
		}
	}
}

func TestEachKindHasOnlyItsOwnModels(t *testing.T) {
	kinds := map[Kind]string{
		Chat:          "gemini-3.8-flash test-model /models/Llama-3.2-3B-Instruct-Q4_K_M.gguf",
		Embedding:     "text-embedding-3-small embeddinggemma:latest mxbai-embed-large bge-m3 all-minilm",
		Transcription: "whisper-1 gpt-transcribe gpt-4o-mini-transcribe",
		Speech:        "tts-1-hd gpt-4o-mini-tts canopylabs/orpheus-v1-english",
		Image:         "gpt-image-2.6-flare dall-e-3 gemini-nano-banana-2.1",
		other: "gpt-realtime-2.1 gpt-live-transcribe gpt-audio sora-2 omni-moderation-latest bge-reranker-v2 gpt-4o-search-preview o3-deep-research " +
			"gpt-5.3-codex gpt-3.5-turbo-instruct davinci-002 ft:gpt-6-sol:acme::1 llama-prompt-guard-2-86m gpt-oss-safeguard-20b",
	}
	for want, names := range kinds {
		for _, m := range oldestFirst(names) {
			if got := kindOf(m); got != want {
				t.Errorf("%s is taken for %s, want %s", m.ID, got, want)
			}
		}
	}
}

func TestEachProvidersListIsRead(t *testing.T) {
	for _, c := range []struct {
		provider string
		// pages holds the answer to each query.
		pages map[string]string
		want  string
	}{
		{"openai", map[string]string{"": `{"data":[{"id":"a","created":1,"shutdown_date":null},{"id":"ended","created":9,"shutdown_date":"2026-12-25"},
			{"id":"ending","created":8,"shutdown_date":"2027-02-23"},{"id":"b","created":2,"shutdown_date":"2027-02-24"},
			{"id":"odd","created":"yesterday"},{"id":"\u001b[2J","created":7}]}`}, "b a odd ending"},
		{"anthropic", map[string]string{
			"limit=1000":            `{"data":[{"id":"c","created_at":"2026-09-01T00:00:00Z","lifecycle":"deprecated"}],"has_more":true,"last_id":"c"}`,
			"after_id=c&limit=1000": `{"data":[{"id":"a","created_at":"2026-01-01T00:00:00Z"},{"id":"b","created_at":"2026-02-01T00:00:00Z"},{"id":"d","retires_at":"2026-11-30T00:00:00Z"}]}`,
		}, "b a c"},
		{"openrouter", map[string]string{
			"output_modalities=all": `{"data":[{"id":"a","supported_parameters":["tools"]},{"id":"b","supported_parameters":["seed"]},
				{"id":"c","architecture":{"output_modalities":["text","image"]}}],"links":{"next":"/api/v1/models?offset=3"}}`,
			"offset=3&output_modalities=all": `{"data":[{"id":"d"},{"id":"e","expiration_date":"2026-01-01"}],"links":{"next":null}}`,
		}, "a d"},
		{"gemini", map[string]string{"": `{"data":[{"id":"models/gemini-2.5-flash"},{"id":"models/gemini-3.10-flash"},{"id":"models/gemini-3.8-flash"},{"id":"models/gemma-4-31b-it"}]}`},
			"gemini-3.10-flash gemini-3.8-flash gemini-2.5-flash gemma-4-31b-it"},
		{"groq", map[string]string{"": `{"data":[{"id":"a","active":false},{"id":"b","active":true}]}`}, "b"},
		{"vllm", map[string]string{"": `{"data":[{"id":"m","parent":null},{"id":"adapter","parent":"m"}]}`}, "m"},
		{"ollama", map[string]string{"": `{"object":"list","data":null}`}, ""},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/models" || r.Header.Get("Authorization") != "Bearer key" && r.Header.Get("X-Api-Key") != "key" {
				t.Errorf("%s was asked for %s with %v", c.provider, r.URL, r.Header)
			}
			fmt.Fprint(w, c.pages[r.URL.RawQuery])
		}))
		cfg := settings(t, c.provider, server.URL+"/v1", "key")
		list, err := Fetch(t.Context(), catalog.Builtin().Protocol(cfg.Protocol).List, cfg)
		server.Close()
		if got := strings.Join(list.Best(Chat, today), " "); err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.provider, got, err, c.want)
		}
	}
}

func settings(t *testing.T, provider, url, key string) *config.Model {
	t.Helper()
	text := fmt.Sprintf("agents: {a: {}}\nmodels: {main: {provider: %s, base_url: %q, api_key: %q, retry: 1, max_tokens: 99}}", provider, url, key)
	cfg, err := config.Parse("spool.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return cfg.Models["main"]
}
