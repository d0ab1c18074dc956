package openai

import (
	"encoding/base64"
	"encoding/json"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

type message struct {
	Role string `json:"role"`
	// Content is a string even beside calls: more servers refuse a null than an empty one.
	// Only with images is it a list of parts.
	Content    any        `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	reasoning
}

type part struct {
	Type  string    `json:"type"`
	Text  string    `json:"text,omitempty"`
	Image *imageURL `json:"image_url,omitempty"`
}

type imageURL struct {
	URL string `json:"url"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// unsigned is what Gemini documents for a call that it did not make itself.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

// request returns the body of a Chat Completions request.
func (c *Client) request(p model.Prompt, f form) wire.Fields {
	messages := make([]message, 0, len(p.Messages)+1)
	if p.System != "" {
		messages = append(messages, message{Role: "system", Content: p.System})
	}
	for _, m := range p.Messages {
		messages = append(messages, c.message(m))
	}
	fields := wire.Fields{
		"model":          c.cfg.Model,
		"messages":       messages,
		"stream":         true,
		"stream_options": json.RawMessage(`{"include_usage":true}`),
	}
	if c.cfg.MaxTokens > 0 {
		fields[c.maxTokensField] = c.cfg.MaxTokens
	}
	if len(p.Schema) > 0 {
		fields["response_format"] = wire.Fields{"type": "json_schema", "json_schema": c.answerFormat(p.Schema)}
	}
	if len(p.Tools) > 0 {
		tools := make([]tool, len(p.Tools))
		for i, t := range p.Tools {
			tools[i] = tool{"function", function{t.Name, t.Description, t.Schema}}
		}
		fields["tools"] = tools
	}
	c.setChatEffort(fields, f.effort.Value)
	fields.With(c.cfg.Params)
	limitToolChoice(fields, p)
	if stream, set := c.cfg.Params["stream"]; set && string(stream) != "true" {
		delete(fields, "stream_options")
	}
	return fields
}

// limitToolChoice has the last word over the params, which hold for every request although these two are valid only in some.
func limitToolChoice(fields wire.Fields, p model.Prompt) {
	if len(p.Tools) == 0 {
		delete(fields, "tool_choice")
		delete(fields, "parallel_tool_calls")
	} else if p.NoCalls {
		fields["tool_choice"] = "none"
	}
}

func dataURL(image model.Image) string {
	return "data:" + image.Type + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

func (c *Client) message(m model.Message) message {
	out := message{Role: string(m.Role), Content: m.Text, ToolCallID: m.CallID}
	if len(m.Images) > 0 {
		parts := []part{{Type: "text", Text: m.Text}}
		for _, image := range m.Images {
			parts = append(parts, part{Type: "image_url", Image: &imageURL{dataURL(image)}})
		}
		out.Content = parts
	}
	if m.Role != model.RoleAssistant {
		return out
	}
	kept := restore(m.Opaque, c.chat.Origin)
	out.reasoning = kept.reasoning
	out.ToolCalls = make([]toolCall, len(m.Calls))
	for i, call := range m.Calls {
		tc := &out.ToolCalls[i]
		tc.ID, tc.Type, tc.Function.Name, tc.Function.Arguments = call.ID, "function", call.Name, call.Args
		if i < len(kept.Calls) && wire.Present(kept.Calls[i]) {
			tc.Extra = kept.Calls[i]
		}
	}
	// Some providers want reasoning even with a message that another model wrote.
	switch {
	case c.dialect == "groq":
		out.Reasoning = "" // Groq sends the field, and refuses it.
	case c.dialect == "deepseek" && out.ReasoningContent == nil:
		out.ReasoningContent = new("")
	case c.dialect == "gemini" && len(m.Calls) > 0 && out.ToolCalls[0].Extra == nil:
		out.ToolCalls[0].Extra = json.RawMessage(unsigned)
	}
	return out
}
