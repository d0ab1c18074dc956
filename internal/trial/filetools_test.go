package trial

import (
	"slices"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/catalog"
)

// A tool's result may be the thread's first file. New tools at that point would cost the turn its thinking.
func TestAnthropicGetsTheFileToolsBeforeAToolCanMakeAFile(t *testing.T) {
	cfg, err := config.Parse("spool.yaml", []byte(`
models:
  claude: {provider: anthropic, api_key: key-0123456789, base_url: "http://127.0.0.1:1/v1"}
  plain: {provider: anthropic, api_key: key-0123456789, base_url: "http://127.0.0.1:1/v1"}
  other: {provider: openai, api_key: key-0123456789, base_url: "http://127.0.0.1:1/v1"}
agents:
  a: {model: claude, tools: [calculator]}
  b: {model: plain}
  c: {model: other, tools: [calculator]}
`), nil)
	if err != nil {
		t.Fatal(err)
	}
	requests, err := firstRequests(t.Context(), catalog.Builtin(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"claude": true, "plain": false, "other": false} {
		offered := slices.ContainsFunc(requests[name][0].Tools, func(tool model.Tool) bool { return tool.Name == "send_chat_file" })
		if offered != want {
			t.Errorf("whether the model %s is offered the file tools is %t", name, offered)
		}
	}
}
