package model_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/model"
)

const lookAsJSON = `{"name": "look", "arguments": {}}`

func askWithTool() model.Request {
	req := ask("hello")
	req.Tools = []model.Tool{{Name: "look"}}
	return req
}

// writing returns a provider that always streams one message, a byte at a time.
func writing(m model.Message) *stub {
	return &stub{answer: func(_ int, p model.Prompt) (model.Completion, error) {
		for i := 0; i < len(m.Text) && p.Preview != nil; i++ {
			p.Preview(m.Text[:i+1])
		}
		return model.Completion{Message: m, Usage: model.Usage{Input: 10, Output: 1}}, nil
	}}
}

func TestACallAsTextIsAskedForAgainAndThenFallsBack(t *testing.T) {
	leaking := writing(assistant("I will look. " + lookAsJSON))
	req, preview := askWithTool(), ""
	req.Preview = func(text string) {
		preview = text
		if strings.Contains(text, "{") {
			t.Errorf("previewed %q", text)
		}
	}
	failure := mustFail(t, model.Empty, req, endpoint("a", leaking))
	if !strings.Contains(failure.Reason(), "tool call as text") || leaking.count() != 3 || preview != "" {
		t.Errorf("got %q after %d attempts, with the preview %q", failure.Reason(), leaking.count(), preview)
	}
	if leaking.prompts[0].System != "" || !strings.Contains(leaking.last().System, "make a real tool call") {
		t.Errorf("the last attempt was told %q", leaking.last().System)
	}
	reply := mustCall(t, req, endpoint("a", leaking), endpoint("b", writing(assistant("ok"))))
	if reply.Message.Text != "ok" || reply.Usage.Input != 40 {
		t.Errorf("got %+v", reply)
	}
}

func TestRealCallsOnlyLoseTheMarkupBesideThem(t *testing.T) {
	provider := writing(assistant("Looking.\n<tool_call>"+lookAsJSON+"</tool_call>", call("1")))
	got := mustCall(t, askWithTool(), endpoint("a", provider)).Message
	if got.Text != "Looking." || len(got.Calls) != 1 || provider.count() != 1 {
		t.Errorf("got %+v after %d attempts", got, provider.count())
	}
}

func TestAStructuredAnswerMayNameATool(t *testing.T) {
	req, provider := askWithTool(), writing(assistant(lookAsJSON))
	req.Schema = json.RawMessage(`{"required":["name"]}`)
	if got := mustCall(t, req, endpoint("a", provider)).Message.Text; got != lookAsJSON {
		t.Errorf("got %q", got)
	}
	req.Schema = json.RawMessage(`{"required":["total"]}`)
	mustFail(t, model.Empty, req, endpoint("a", provider))
}

func TestOptionalToolsAreDroppedOnlyForARefusalOfTools(t *testing.T) {
	for detail, drops := range map[string]bool{
		"registry.ollama.ai/library/gemma3:4b does not support tools":                          true,
		"No endpoints found that support tool use":                                             true,
		`\"auto\" tool choice requires --enable-auto-tool-choice and --tool-call-parser`:       true,
		"tools param requires --jinja flag":                                                    true,
		"`tool calling` is not supported with this model":                                      true,
		"Function calling is not enabled for models/gemma-3-12b-it":                            true,
		"Unrecognized request argument supplied: tools":                                        true,
		"Function tools are not supported in /v1/chat/completions. Please use /v1/responses.":  false,
		"Function calling with a response mime type: 'application/json' is unsupported":        false,
		"Invalid schema for function 'look': this model does not support tool_choice required": false,
	} {
		provider := &stub{answer: func(_ int, p model.Prompt) (model.Completion, error) {
			if len(p.Tools) > 0 {
				return model.Completion{}, &model.Error{Failure: model.Refused, Detail: detail}
			}
			return saying("ok")
		}}
		req, e := askWithTool(), endpoint("a", provider)
		req.ToolsOptional = true
		if _, err := (model.Chain{e}).Call(t.Context(), req); (err == nil) != drops {
			t.Errorf("%s: got %v", detail, err)
		}
	}
}
