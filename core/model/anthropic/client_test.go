package anthropic_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/anthropic"
)

// api streams the same events to every request.
type api struct {
	cfg    config.Model
	bodies chan string
}

func newAPI(t *testing.T, events ...string) *api {
	a := &api{bodies: make(chan string, 1)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != "key" || r.Header.Get("Anthropic-Version") == "" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		a.bodies <- string(body)
		for _, e := range events {
			fmt.Fprintf(w, "event: any\ndata: %s\n\n", e)
		}
	}))
	t.Cleanup(server.Close)
	a.cfg = config.Model{BaseURL: server.URL + "/v1", APIKey: config.NewSecret("key"), Model: "m", Thinking: 2000, NativeSchema: true}
	return a
}

func (a *api) call(t *testing.T, req model.Request) (reply model.Reply, sent string, err error) {
	reply, err = model.Chain{model.NewEndpoint(&a.cfg, anthropic.New(&a.cfg), nil)}.Call(t.Context(), req)
	return reply, <-a.bodies, err
}

func (a *api) mustCall(t *testing.T, req model.Request) (model.Reply, string) {
	t.Helper()
	reply, sent, err := a.call(t, req)
	if err != nil {
		t.Fatal(err)
	}
	return reply, sent
}

func content(index int, block string, deltas ...string) []string {
	events := []string{fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`, index, block)}
	for _, d := range deltas {
		events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s}}`, index, d))
	}
	return append(events, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
}

func stop(reason string) []string {
	return []string{`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":9}}`, `{"type":"message_stop"}`}
}

func hello() []string { return content(0, `"type":"text","text":""`, `"text":"Hello"`) }

func ask() model.Request {
	return model.Request{Current: []model.Message{{Role: model.RoleUser, Text: "hi"}}, Tools: []model.Tool{{Name: "look"}}}
}

func wantAll(t *testing.T, sent string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(sent, part) {
			t.Errorf("sent %s\nwant %s", sent, part)
		}
	}
}

func TestSignedThinkingGoesBackInOrderToItsOriginOnly(t *testing.T) {
	a := newAPI(t, slices.Concat(
		[]string{`{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":80,"cache_creation_input_tokens":15,"output_tokens":1}}}`, `{"type":"ping"}`},
		content(0, `"type":"thinking","thinking":""`, `"thinking":"my "`, `"thinking":"PLAN"`, `"signature":"s1"`),
		content(1, `"type":"text","text":""`, `"text":"Let me "`, `"text":"see."`),
		content(2, `"type":"redacted_thinking","data":"PLAN2"`),
		content(3, `"type":"tool_use","id":"a","name":"look","input":{}`, `"partial_json":"{\"n\""`, `"partial_json":":1}"`),
		content(4, `"type":"thinking","thinking":""`, `"thinking":"unsigned"`),
		content(5, `"type":"thinking","thinking":""`, `"signature":"s2"`),
		content(6, `"type":"tool_use","id":"b","name":"look","input":{}`, `"partial_json":""`),
		stop("tool_use"))...)
	req := ask()
	var previews []string
	req.Preview = func(s string) { previews = append(previews, s) }
	reply, _ := a.mustCall(t, req)
	if !slices.Equal(previews, []string{"Let me ", "Let me see."}) || reply.Usage != (model.Usage{Input: 100, Cached: 80, Output: 9}) {
		t.Errorf("previews %q, usage %+v", previews, reply.Usage)
	}

	req.Current = append(req.Current, reply.Message,
		model.Message{Role: model.RoleTool, CallID: "a", Text: "one"}, model.Message{Role: model.RoleTool, CallID: "b", Text: "two", Failed: true})
	_, sent := a.mustCall(t, req)
	wantAll(t, sent, `"budget_tokens":2000`, `"max_tokens":10192`,
		`[{"type":"thinking","thinking":"my PLAN","signature":"s1"},{"type":"text","text":"Let me see."},{"type":"redacted_thinking","data":"PLAN2"},`+
			`{"type":"tool_use","id":"a","name":"look","input":{"n":1}},{"type":"thinking","thinking":"","signature":"s2"},{"type":"tool_use","id":"b","name":"look","input":{}}]`,
		`[{"type":"tool_result","tool_use_id":"a","content":"one"},{"type":"tool_result","tool_use_id":"b","content":"two","is_error":true,`)

	a.cfg.Model = "other"
	for _, params := range []map[string]json.RawMessage{nil, {"thinking": []byte(`{"type":"enabled","budget_tokens":1024}`)}} {
		a.cfg.Params = params
		_, sent = a.mustCall(t, req)
		if strings.Contains(sent, "thinking") {
			t.Errorf("a turn begun elsewhere was sent as %s", sent)
		}
	}
}

func TestCacheBreakpointsAndOptions(t *testing.T) {
	a, req := newAPI(t, append(hello(), stop("end_turn")...)...), ask()
	a.cfg.MaxTokens, a.cfg.Params = 500, map[string]json.RawMessage{"output_config": []byte(`{"effort":"low"}`)}
	req.System, req.NoCalls, req.Schema = "Be brief.", true, []byte(`{"type":"object","properties":{"n":{"type":"integer","maximum":9}}}`)
	for _, answer := range []string{"first", "second"} {
		req.History = append(req.History, []model.Message{{Role: model.RoleUser, Text: "q"}, {Role: model.RoleAssistant, Text: answer}})
	}
	_, sent := a.mustCall(t, req)
	const mark = `,"cache_control":{"type":"ephemeral"}`
	wantAll(t, sent, `"Be brief."`+mark, `"properties":{}}`+mark, `"second"`+mark, `"hi"`+mark, `"first"}`,
		`"tool_choice":{"type":"none"}`, `"max_tokens":2500`, `"budget_tokens"`,
		`"output_config":{"effort":"low","format":{"schema":{"type":"object","properties":{"n":{"type":"integer","description":"Maximum: 9."}},"additionalProperties":false},"type":"json_schema"}}`)
}

func TestCutReplyIsMarked(t *testing.T) {
	a := newAPI(t, slices.Concat(hello(), content(1, `"type":"tool_use","id":"a","name":"look"`, `"partial_json":"{"`), stop("max_tokens"))...)
	if reply, _ := a.mustCall(t, ask()); !reply.Cut || reply.Message.Text != "Hello" || reply.Message.Calls != nil {
		t.Errorf("got %+v", reply)
	}
}

func TestRefusesBadReplies(t *testing.T) {
	thinking := content(0, `"type":"thinking","thinking":"plan","signature":"s"`)
	for name, c := range map[string]struct {
		events []string
		want   model.Failure
	}{
		"broken off":         {hello(), model.Unavailable},
		"overloaded":         {append(hello(), `{"type":"error","error":{"type":"overloaded_error"}}`), model.Unavailable},
		"a refusal":          {append(hello(), stop("refusal")...), model.Filtered},
		"only thinking":      {slices.Concat(thinking, stop("end_turn")), model.Empty},
		"cut while thinking": {slices.Concat(thinking, stop("max_tokens")), model.OutOfTokens},
		"too many calls":     {slices.Repeat(content(0, `"type":"tool_use","name":"look"`), 129), model.Oversized},
		"too many blocks":    {slices.Repeat(thinking, 600), model.Oversized},
	} {
		_, _, err := newAPI(t, c.events...).call(t, ask())
		if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Failure != c.want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
