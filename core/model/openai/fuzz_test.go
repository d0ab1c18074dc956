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
		m := whole.message(c.chat.Origin)
		if other := bytewise.message(c.chat.Origin); !reflect.DeepEqual(m, other) || !strings.HasPrefix(m.Text, preview) {
			t.Fatalf("whole: %+v, previewed as %q; byte by byte: %+v", m, preview, other)
		}
		if _, err := json.Marshal([]any{m, c.request(model.Prompt{Messages: []model.Message{m}}, c.form())}); err != nil {
			t.Fatal(err)
		}
	})
}

// FuzzResponse checks that whatever a stream of the Responses API gives can be stored, and is sent back whole.
func FuzzResponse(f *testing.F) {
	const end = "\n\n" + `data: {"type":"response.completed"}`
	f.Add(`data: {"type":"response.output_text.delta","delta":"<think>a</think>é"}` + end)
	f.Add(`data: {"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"a","summary":null}}` + "\n\n" +
		`data: {"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","name":"n","arguments":{}}}` + end)
	f.Add(`{"status":"completed","output":[{"type":"message","phase":"commentary","content":[{"text":"a"}]},{"type":"message","content":[{"refusal":"b"}]}]}`)
	c := New(&config.Model{API: "responses"})
	f.Fuzz(func(t *testing.T, body string) {
		var r response
		if r.read(wire.NewStream(strings.NewReader(body))) != nil {
			return
		}
		m := r.message(c.responses.Origin)
		items := assistantItems(m, keptItems(m.Opaque, c.responses.Origin))
		if _, err := json.Marshal([]any{m, items}); err != nil {
			t.Fatal(err)
		}
		var text []string
		calls := 0
		for _, item := range items {
			if item, _ := item.(inputItem); item.Type == "function_call" {
				calls++
			} else if said, ok := item.Content.(string); ok {
				text = append(text, strings.Fields(said)...)
			}
		}
		if calls != len(m.Calls) || strings.Join(text, "") != strings.Join(strings.Fields(m.Text), "") {
			t.Fatalf("%+v is sent back as %+v", m, items)
		}
	})
}
