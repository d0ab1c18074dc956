package anthropic

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/model/internal/wire"
)

// FuzzReply checks that whatever a response gives can be stored, and goes back with all its text and calls.
func FuzzReply(f *testing.F) {
	f.Add(`data: {"type":"content_block_start","content_block":{"type":"thinking","thinking":""}}
data: {"type":"content_block_delta","delta":{"thinking":"a","signature":"s"}}
data: {"type":"content_block_stop"}
data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"n","input":{}}}
data: {"type":"content_block_delta","index":1,"delta":{"partial_json":"{","text":"é"}}
data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":3}}`)
	f.Add(`{"type":"message","content":[{"type":"text","text":"a"},{"type":"redacted_thinking","data":"d"},{"type":"text","text":" "},null]}`)
	f.Add(`data: {"type":"error","error":{"type":"overloaded_error"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		var r reply
		if r.read(wire.NewStream(strings.NewReader(body))) != nil {
			return
		}
		m := r.message("here")
		if _, err := json.Marshal(m); err != nil {
			t.Fatal(err)
		}
		text, calls := "", 0
		for _, b := range assistantBlocks(m, restore(m.Opaque, "here")) {
			text += b.Text
			if b.Type == "tool_use" {
				calls++
			}
		}
		if strings.TrimSpace(text) != strings.TrimSpace(m.Text) || calls != len(m.Calls) {
			t.Fatalf("%+v goes back as %q and %d calls", m, text, calls)
		}
	})
}
