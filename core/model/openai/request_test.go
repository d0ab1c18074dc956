package openai_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/internal/fake/fakemodel"
)

func TestTokenLimitFieldFollowsTheModel(t *testing.T) {
	server := fakemodel.New(t)
	for i, c := range []struct{ model, override, want string }{
		{"gpt-5-mini", "", "max_completion_tokens"},
		{"openai/o3", "", "max_completion_tokens"},
		{"olmo2", "", "max_tokens"},
		{"gpt-5", "max_tokens", "max_tokens"},
		{"my-deployment", "max_completion_tokens", "max_completion_tokens"},
	} {
		cfg := settings(server.URL())
		cfg.Model, cfg.MaxTokensField, cfg.MaxTokens = c.model, c.override, 77
		mustCall(t, chain(cfg), ask("hi"))
		if r := server.Requests()[i]; !r.Has(`"`+c.want+`":77`) || strings.Count(r.Raw, `"max_`) != 1 {
			t.Errorf("%+v: sent %s", c, r.Raw)
		}
	}
}

func TestParamsSchemaAndNoCalls(t *testing.T) {
	server := fakemodel.New(t)
	cfg := settings(server.URL())
	cfg.NativeSchema = true
	cfg.Params = map[string]json.RawMessage{"temperature": []byte("0.2"), "stream": []byte("null"), "tool_choice": []byte(`"auto"`)}
	req := ask("a < b")
	req.System, req.Schema = "Be brief.", []byte(`{"type":"array"}`)
	if got := mustCall(t, chain(cfg), req).Message.Text; got != "echo: a < b" {
		t.Errorf("got %q", got)
	}
	if r := server.Requests()[0]; r.System() != req.System || !r.Has(`"temperature":0.2`) || r.Has("stream") || !r.Has(`"schema":{"type":"array"}`) {
		t.Errorf("sent %s", r.Raw)
	}
	req.Tools, req.NoCalls = []model.Tool{{Name: "look"}}, true
	mustCall(t, chain(cfg), req)
	if r := server.Requests()[1]; len(r.Tools) != 1 || !r.Has(`"tool_choice":"none"`) {
		t.Errorf("sent %s", r.Raw)
	}
}

func TestReasoningGoesBackToItsOriginOnly(t *testing.T) {
	const call = `"index":0,"id":"c","function":{"name":"look","arguments":"{}"}`
	for name, c := range map[string]struct {
		events []string
		// own is what the origin gets back, and foreign what another model of the provider gets.
		own, foreign string
	}{
		"deepseek": {
			[]string{delta(`"reasoning_content":"my "`), delta(`"reasoning_content":"PLAN"`), piece(call)},
			`"reasoning_content":"my PLAN"`, `"reasoning_content":""`,
		},
		"vllm": {[]string{delta(`"reasoning":"PLAN"`), piece(call)}, `"reasoning":"PLAN"`, ""},
		"groq": {[]string{delta(`"reasoning":"PLAN"`), piece(call)}, `"arguments":"{}"}}]}`, ""},
		"gemini": {
			[]string{piece(call + `,"extra_content":{"google":{"thought_signature":"PLAN"}}`)},
			`"extra_content":{"google":{"thought_signature":"PLAN"}}`, "skip_thought_signature_validator",
		},
		"openrouter": {
			[]string{
				delta(`"reasoning":"my ","reasoning_details":[{"type":"reasoning.text","text":"my ","signature":null,"index":0}]`),
				delta(`"reasoning_details":[{"type":"reasoning.text","text":"PLAN","index":0},{"type":"reasoning.text","signature":"s","index":0}]`),
				delta(`"reasoning_details":[{"type":"reasoning.encrypted","data":"d"}]`), piece(call),
			},
			`"reasoning_details":[{"index":0,"signature":"s","text":"my PLAN","type":"reasoning.text"},{"data":"d","type":"reasoning.encrypted"}]`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := streaming(t, append(c.events, done)...)
			send := func(modelName string, req model.Request) model.Reply {
				return mustCall(t, chain(&config.Model{Provider: name, BaseURL: server.URL(), APIKey: config.NewSecret(fakemodel.Key), Model: modelName}), req)
			}
			req := ask("hi")
			stored, _ := json.Marshal(send("m", req).Message)
			req.Current = append(req.Current, model.Message{}, model.Message{Role: model.RoleTool, CallID: "c", Text: "seen"})
			if err := json.Unmarshal(stored, &req.Current[1]); err != nil {
				t.Fatal(err)
			}
			send("m", req)
			send("other", req)
			if own := server.Requests()[1]; !own.Has(c.own) {
				t.Errorf("its origin got %s", own.Raw)
			}
			if foreign := server.Requests()[2]; foreign.Has("PLAN") || !foreign.Has(c.foreign) {
				t.Errorf("another model got %s", foreign.Raw)
			}
		})
	}
}
