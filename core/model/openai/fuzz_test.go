package openai

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// FuzzReply checks that a response reads the same however its bytes arrive,
// and that whatever it gives can be stored and sent back.
func FuzzReply(f *testing.F) {
	f.Add(": hi\r\n\r\n" + `data: {"choices":[{"delta":{"content":"<think>a</think>b","reasoning_content":"c"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]")
	f.Add(`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"n","arguments":"{"},"extra_content":{"a":1}},{"function":{"arguments":{}}}]}}]}` + "\rdata: [DONE]\r")
	f.Add(`data: {"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"a"},null,{"type":"reasoning.text","text":7}],"content":[{"type":"text","text":"b"}]}}]}` + "\ndata: [DONE]")
	f.Add(`{"choices":[{"message":{"content":"a"}}],"usage":{"prompt_tokens":1,"total_tokens":-5}}`)
	f.Add(`data: {"error":{"code":429,"retryDelay":"1.5s"}}`)
	c := New(&config.Model{Provider: "gemini"})
	f.Fuzz(func(t *testing.T, body string) {
		var whole, bytewise reply
		var preview string
		whole.text.Preview = func(s string) { preview = s }
		err := whole.read(wire.NewStream(strings.NewReader(body)))
		if other := bytewise.read(wire.NewStream(iotest.OneByteReader(strings.NewReader(body)))); (err == nil) != (other == nil) {
			t.Fatalf("whole: %v; byte by byte: %v", err, other)
		}
		m := whole.message(c.http.Origin)
		if other := bytewise.message(c.http.Origin); !reflect.DeepEqual(m, other) || !strings.HasPrefix(m.Text, preview) {
			t.Fatalf("whole: %+v, previewed as %q; byte by byte: %+v", m, preview, other)
		}
		if _, err := json.Marshal([]any{m, c.request(model.Prompt{Messages: []model.Message{m}})}); err != nil {
			t.Fatal(err)
		}
	})
}
