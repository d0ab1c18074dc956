package openai_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func overResponses(url string) *config.Model {
	cfg := settings(url)
	cfg.API = "responses"
	return cfg
}

func event(kind, fields string) string {
	return `data: {"type":"response.` + kind + `",` + fields + `}`
}

func itemDone(index int, fields string) string {
	return event("output_item.done", fmt.Sprintf(`"output_index":%d,"item":{%s}`, index, fields))
}

func said(index int, phase, text string) string {
	return itemDone(index, fmt.Sprintf(`"type":"message","phase":%q,"content":[{"type":"output_text","text":%q}]`, phase, text))
}

func thought(index int) string {
	return itemDone(index, fmt.Sprintf(`"type":"reasoning","id":"rs_%d","content":null,"encrypted_content":"%s%[1]d"`, index, fakemodel.EncryptedReasoning))
}

func called(index int) string {
	return itemDone(index, fmt.Sprintf(`"type":"function_call","id":"fc_1","call_id":"c%d","name":"look","arguments":"{\"n\":%[1]d}"`, index))
}

const completed = `data: {"type":"response.completed","response":{}}`

func lastBody(server *fakemodel.Server) string {
	requests := server.Requests()
	return requests[len(requests)-1].Raw
}

func wantInOrder(t *testing.T, body string, parts ...string) {
	t.Helper()
	rest := body
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Fatalf("%s is missing, or out of order, in %s", part, body)
		}
		rest = after
	}
}

func TestResponsesStreamsAreRead(t *testing.T) {
	textDelta := func(index int, text string) string {
		return event("output_text.delta", fmt.Sprintf(`"output_index":%d,"item_id":"id-%s","delta":%[2]q`, index, text))
	}
	for name, c := range map[string]struct {
		events []string
		text   string
		calls  []string
		cut    bool
	}{
		"deltas under changing ids":     {events: []string{textDelta(0, "He"), textDelta(0, "llo"), completed}, text: "Hello"},
		"a final text over lost deltas": {events: []string{textDelta(0, "H"), textDelta(0, "lo"), said(0, "", "Hello"), completed}, text: "Hello"},
		"commentary before the answer":  {events: []string{said(0, "commentary", "On it."), said(1, "final_answer", "Paid."), completed}, text: "Paid."},
		"commentary before calls": {
			events: []string{said(0, "commentary", "On it."), called(1), called(2), completed},
			text:   "On it.", calls: []string{`{"n":1}`, `{"n":2}`},
		},
		"items of other kinds": {
			events: []string{
				itemDone(0, `"type":"mcp_call","name":"look","arguments":"{}"`), event("shell_call_command.delta", `"delta":"ls"`),
				itemDone(1, `"type":"custom_tool_call","call_id":"c","name":"look"`), said(2, "", "Hello"), completed,
			},
			text: "Hello",
		},
		"nothing but an image": {
			events: []string{itemDone(0, `"type":"image_generation_call","result":"AAAA"`), said(1, "", ""), completed},
			text:   "(The model answered with an image of its own, which cannot be shown here.)",
		},
		"a refusal": {events: []string{itemDone(0, `"type":"message","content":[{"type":"refusal","refusal":"No."}]`), completed}, text: "No."},
		"the token limit": {
			events: []string{textDelta(0, "Hel"), called(1), event("incomplete", `"response":{"incomplete_details":{"reason":"max_output_tokens"}}`)},
			text:   "Hel", cut: true,
		},
		"no stream": {events: []string{`{"status":"completed","error":null,"output":[{"type":"message","content":[{"text":"Hello"}]}]}`}, text: "Hello"},
	} {
		t.Run(name, func(t *testing.T) {
			reply := mustCall(t, chain(overResponses(streaming(t, c.events...).URL())), ask("hi"))
			var args []string
			for _, call := range reply.Message.Calls {
				args = append(args, call.Args)
			}
			if reply.Message.Text != c.text || !slices.Equal(args, c.calls) || reply.Cut != c.cut {
				t.Errorf("got %+v", reply)
			}
		})
	}
}

func TestResponsesThatFail(t *testing.T) {
	for want, events := range map[model.Failure][]string{
		model.Unavailable: {said(0, "", "Hel")},
		model.NoCredit:    {`data: {"type":"error","error":{"code":"insufficient_quota"}}`},
		model.RateLimited: {event("failed", `"response":{"error":{"code":"rate_limit_exceeded"}}`)},
		model.Filtered:    {said(0, "", "Hel"), event("incomplete", `"response":{"incomplete_details":{"reason":"content_filter"}}`)},
		model.Empty:       {thought(0), completed},
	} {
		_, err := chain(overResponses(streaming(t, events...).URL())).Call(t.Context(), ask("hi"))
		wantFailure(t, err, want)
	}
}

func TestResponsesReplayReasoningInItsPlaceAfterStorage(t *testing.T) {
	server := streaming(t, thought(0), said(1, "commentary", "On it."), thought(2), called(3), thought(4), completed)
	req := ask("hi")
	stored, err := json.Marshal(mustCall(t, chain(overResponses(server.URL())), req).Message)
	var message model.Message
	if err != nil || json.Unmarshal(stored, &message) != nil {
		t.Fatalf("cannot store %s: %v", stored, err)
	}
	req.Current = append(req.Current, message, model.Message{Role: model.RoleTool, CallID: "c3", Text: "seen"})

	mustCall(t, chain(overResponses(server.URL())), req)
	wantInOrder(t, lastBody(server), `"include":["reasoning.encrypted_content"]`, `"id":"rs_0","summary":[],"encrypted_content"`,
		`"phase":"commentary","content":"On it."`, `"id":"rs_2"`, `"call_id":"c3"`, `"output":"seen"`, `"store":false`)

	other := overResponses(server.URL())
	other.Model = "other"
	mustCall(t, chain(other), req)
	if body := lastBody(server); strings.Contains(body, "rs_0") || !strings.Contains(body, "On it.") {
		t.Errorf("another model is sent %s", body)
	}
}

func TestThreadFromChatCompletionsGoesOnOverResponses(t *testing.T) {
	server := streaming(t, delta(`"reasoning_content":"hmm"`), piece(`"id":"c1","function":{"name":"look","arguments":"{}"}`), finish("tool_calls"))
	req := ask("hi")
	req.Current = append(req.Current, mustCall(t, chain(settings(server.URL())), req).Message, model.Message{Role: model.RoleTool, CallID: "c1", Text: "seen"})
	server.Script(func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Reply{Text: r.Results()[0]} })
	if reply := mustCall(t, chain(overResponses(server.URL())), req); reply.Message.Text != "seen" || strings.Contains(lastBody(server), "hmm") {
		t.Errorf("got %+v for %s", reply, lastBody(server))
	}
}

func TestResponsesTakeParamsWrittenForChatCompletions(t *testing.T) {
	server := fakemodel.New(t)
	cfg := overResponses(server.URL())
	cfg.Effort, cfg.NativeSchema = "low", true
	params := `{"max_completion_tokens":900,"verbosity":"low","seed":1,"stream_options":null,"reasoning":{"summary":"auto"},` +
		`"tool_choice":{"type":"function","function":{"name":"look"}},"temperature":0.2}`
	if err := json.Unmarshal([]byte(params), &cfg.Params); err != nil {
		t.Fatal(err)
	}
	req := ask("hi")
	req.Tools, req.Schema = []model.Tool{{Name: "look"}}, []byte(`{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`)
	mustCall(t, chain(cfg), req)
	wantInOrder(t, lastBody(server), `"max_output_tokens":900,"model":"m","reasoning":{"effort":"low","summary":"auto"},"store":false`,
		`"temperature":0.2`, `"additionalProperties":false},"strict":true,"type":"json_schema"},"verbosity":"low"}`,
		`"tool_choice":{"name":"look","type":"function"}`, `"name":"look"`, `"strict":false`)
}
