package openai

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// inputItem is a message, a call or a call's output in the input of a Responses request.
// None has an id, as the server stores nothing that an id could refer to.
type inputItem struct {
	Type string `json:"type"`

	Role  model.Role `json:"role,omitempty"`
	Phase string     `json:"phase,omitempty"`
	// Content is a string, or with images a list of parts.
	Content any `json:"content,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    string `json:"output,omitempty"`
}

type inputPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Detail   string `json:"detail,omitempty"`
}

type functionTool struct {
	Type string `json:"type"`
	function
	// Strict is always false. The default would make every optional parameter a required one.
	Strict bool `json:"strict"`
}

// keptItem is an item of a reply, as far as the message does not hold it. A list of
// them, in the reply's order, is the stored form of [model.Opaque]'s data. One field is set.
type keptItem struct {
	Reasoning *reasoningItem `json:"reasoning,omitempty"`
	Message   *keptMessage   `json:"message,omitempty"`
	// Call stands for the next of the message's calls.
	Call bool `json:"call,omitempty"`
}

type keptMessage struct {
	// Phase tells a remark on the work in progress from the answer. Models do worse without it.
	Phase string `json:"phase,omitempty"`
	// End is how many bytes of the message's text belong to this item and those before it.
	End int `json:"end"`
}

type reasoningItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Summary   json.RawMessage `json:"summary"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	// Content is the plain reasoning of an open model.
	Content json.RawMessage `json:"content,omitempty"`
}

func (c *Client) responseRequest(p model.Prompt, f form) wire.Fields {
	input := make([]any, 0, len(p.Messages))
	for _, m := range p.Messages {
		switch m.Role {
		case model.RoleAssistant:
			input = append(input, assistantItems(m, keptItems(m.Opaque, c.responses.Origin))...)
		case model.RoleTool:
			input = append(input, inputItem{Type: "function_call_output", CallID: m.CallID, Output: m.Text})
		default:
			input = append(input, userItem(m))
		}
	}
	fields := wire.Fields{"model": c.cfg.Model, "input": input, "stream": true, "store": false}
	if p.System != "" {
		fields["instructions"] = p.System
	}
	if f.encrypted.Value {
		fields["include"] = []string{"reasoning.encrypted_content"}
	}
	if c.cfg.MaxTokens > 0 {
		fields["max_output_tokens"] = c.cfg.MaxTokens
	}
	if len(p.Tools) > 0 {
		tools := make([]functionTool, len(p.Tools))
		for i, t := range p.Tools {
			tools[i] = functionTool{Type: "function", function: function{t.Name, t.Description, t.Schema}}
		}
		fields["tools"] = tools
	}
	reasoning, text := wire.Fields{}, wire.Fields{}
	if f.effort.Value != "" {
		reasoning["effort"] = f.effort.Value
	}
	if len(p.Schema) > 0 {
		format := c.answerFormat(p.Schema)
		format["type"] = "json_schema"
		text["format"] = format
	}
	applyResponseParams(fields, reasoning, text, c.cfg.Params)
	limitToolChoice(fields, p)
	return fields
}

// chatOnlyParams are the fields of Chat Completions that Responses has no counterpart for, and refuses.
var chatOnlyParams = []string{
	"audio", "frequency_penalty", "logit_bias", "logprobs", "modalities", "n", "prediction",
	"presence_penalty", "seed", "stop", "web_search_options",
}

// applyResponseParams applies a model's params, which may have been written for Chat Completions.
// Reasoning and text are what the request wants under those two fields, and the params add to them.
func applyResponseParams(fields, reasoning, text wire.Fields, params map[string]json.RawMessage) {
	params = maps.Clone(params)
	move := func(name string, to wire.Fields, as string) {
		if wire.Present(params[name]) {
			to[as] = params[name]
		}
		delete(params, name)
	}
	move("reasoning_effort", reasoning, "effort")
	move("verbosity", text, "verbosity")
	move("max_tokens", fields, "max_output_tokens")
	move("max_completion_tokens", fields, "max_output_tokens")
	if format := unnest(params["response_format"], "json_schema"); format != nil {
		text["format"] = format
	}
	if choice := unnest(params["tool_choice"], "function"); choice != nil {
		fields["tool_choice"] = choice
		delete(params, "tool_choice")
	}
	for _, name := range append([]string{"response_format", "stream_options"}, chatOnlyParams...) {
		delete(params, name)
	}
	for name, object := range map[string]wire.Fields{"reasoning": reasoning, "text": text} {
		object.With(members(params[name]))
		if len(object) > 0 && string(params[name]) != "null" {
			fields[name] = object
		}
		delete(params, name)
	}
	fields.With(params)
}

// members returns those of a JSON object, and nil for anything else.
func members(object json.RawMessage) (all map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &all)
	return all
}

// unnest returns an object with the members of one inner object in that one's place.
// Chat Completions nests what Responses has side by side.
func unnest(object json.RawMessage, inner string) map[string]json.RawMessage {
	outer := members(object)
	maps.Copy(outer, members(outer[inner]))
	delete(outer, inner)
	return outer
}

func userItem(m model.Message) inputItem {
	item := inputItem{Type: "message", Role: model.RoleUser, Content: m.Text}
	if len(m.Images) > 0 {
		parts := []inputPart{{Type: "input_text", Text: m.Text}}
		for _, image := range m.Images {
			parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
		}
		item.Content = parts
	}
	return item
}

// keptItems returns what was kept of a message from origin, and nothing for any other.
func keptItems(o *model.Opaque, origin string) []keptItem {
	var kept []keptItem
	if o == nil || o.Origin != origin || json.Unmarshal(o.Data, &kept) != nil {
		return nil
	}
	return kept
}

// assistantItems turns a message back into the items that it was made of. Text and calls
// that the kept items do not account for, as in a message that another model wrote, come last.
func assistantItems(m model.Message, kept []keptItem) []any {
	var items, reasoning []any
	// The API refuses reasoning that nothing follows, so it is held back until something does.
	add := func(item inputItem) {
		items = append(append(items, reasoning...), item)
		reasoning = nil
	}
	said, calls := 0, m.Calls
	say := func(end int, phase string) {
		part := chat.Prefix(m.Text[said:], max(end-said, 0))
		said += len(part)
		if text := strings.TrimSpace(part); text != "" {
			add(inputItem{Type: "message", Role: model.RoleAssistant, Content: text, Phase: phase})
		}
	}
	call := func() {
		add(inputItem{Type: "function_call", CallID: calls[0].ID, Name: calls[0].Name, Arguments: calls[0].Args})
		calls = calls[1:]
	}
	for _, item := range kept {
		switch {
		case item.Reasoning != nil:
			reasoning = append(reasoning, item.Reasoning)
		case item.Message != nil:
			say(item.Message.End, item.Message.Phase)
		case item.Call && len(calls) > 0:
			call()
		}
	}
	say(len(m.Text), "")
	for len(calls) > 0 {
		call()
	}
	return items
}
