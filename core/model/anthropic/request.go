package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// defaultMaxTokens is for the answer, thinking aside. The API has no default of its own.
const defaultMaxTokens = 8192

type message struct {
	Role    model.Role `json:"role"`
	Content []block    `json:"content"`
}

func (m message) has(blockType string) bool {
	return slices.ContainsFunc(m.Content, func(b block) bool { return b.Type == blockType })
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
	Cache       *cacheControl   `json:"cache_control,omitempty"`
}

func (c *Client) request(p model.Prompt) wire.Fields {
	messages := c.messages(p.Messages)
	maxTokens := cmp.Or(c.cfg.MaxTokens, defaultMaxTokens+c.cfg.Thinking)
	if maxTokens <= c.cfg.Thinking {
		maxTokens += c.cfg.Thinking // The budget must lie within the cap.
	}
	fields := wire.Fields{"model": c.cfg.Model, "messages": messages, "max_tokens": maxTokens, "stream": true}
	if strings.TrimSpace(p.System) != "" {
		fields["system"] = []block{{Type: "text", Text: p.System, Cache: breakpoint()}}
	}
	if c.cfg.Thinking > 0 {
		fields["thinking"] = wire.Fields{"type": "enabled", "budget_tokens": c.cfg.Thinking}
	}
	fields.With(c.cfg.Params)

	if len(p.Schema) > 0 {
		var output map[string]json.RawMessage
		_ = json.Unmarshal(c.cfg.Params["output_config"], &output) // Mostly there is none.
		fields["output_config"] = wire.Fields{"format": wire.Fields{"type": "json_schema", "schema": p.Schema}}.With(output)
	}
	if c.mustThinkFirst() && !beganWithThinking(messages) {
		// The turn was begun elsewhere, so it has to be finished without thinking.
		delete(fields, "thinking")
		for i := range messages {
			messages[i].Content = slices.DeleteFunc(messages[i].Content, block.sealed)
		}
	}
	setTools(fields, p)
	markCache(messages)
	return fields
}

// messages joins a call's results, and what a user said after them, into one user message.
func (c *Client) messages(conversation []model.Message) []message {
	messages := make([]message, 0, len(conversation))
	for _, m := range conversation {
		if m.Role == model.RoleAssistant {
			messages = append(messages, message{m.Role, assistantBlocks(m, restore(m.Opaque, c.http.Origin))})
			continue
		}
		b := block{Type: "text", Text: m.Text}
		if m.Role == model.RoleTool {
			b = block{Type: "tool_result", ToolUseID: m.CallID, Content: m.Text, IsError: m.Failed}
		}
		if len(messages) == 0 || messages[len(messages)-1].Role != model.RoleUser {
			messages = append(messages, message{Role: model.RoleUser})
		}
		last := &messages[len(messages)-1]
		for _, image := range m.Images {
			last.Content = append(last.Content, block{Type: "image", Source: &imageSource{"base64", image.Type, image.Data}})
		}
		last.Content = append(last.Content, b)
	}
	return messages
}

// mustThinkFirst reports whether the kind of thinking is on that every turn has to begin with.
func (c *Client) mustThinkFirst() bool {
	param, set := c.cfg.Params["thinking"]
	if !set {
		return c.cfg.Thinking > 0
	}
	var thinking struct{ Type string }
	return json.Unmarshal(param, &thinking) == nil && thinking.Type == "enabled"
}

// beganWithThinking reports whether the running turn, if the assistant has begun
// it, opens with thinking. So must the part after each time that a user spoke into it.
func beganWithThinking(messages []message) bool {
	for i, m := range slices.Backward(messages) {
		if m.Role != model.RoleUser || !m.has("text") {
			continue
		}
		if i+1 < len(messages) && !messages[i+1].Content[0].sealed() {
			return false
		}
		if !m.has("tool_result") {
			break
		}
	}
	return true
}

func setTools(fields wire.Fields, p model.Prompt) {
	tools := make([]tool, len(p.Tools))
	for i, t := range p.Tools {
		tools[i] = tool{Name: t.Name, Description: t.Description, Schema: t.Schema}
	}
	if len(tools) == 0 {
		delete(fields, "tool_choice")
		if !slices.ContainsFunc(p.Messages, func(m model.Message) bool { return len(m.Calls) > 0 }) {
			return
		}
		// Some hosts of the API refuse earlier calls in a request that defines no tool.
		tools, p.NoCalls = []tool{{Name: "none", Schema: json.RawMessage(`{"type":"object"}`)}}, true
	}
	tools[len(tools)-1].Cache = breakpoint()
	fields["tools"] = tools
	if p.NoCalls {
		fields["tool_choice"] = wire.Fields{"type": "none"}
	}
}

// markCache spends the two breakpoints that tools and instructions leave: on
// the last answer, which the next turn shares, and on the end, which the next step does.
func markCache(messages []message) {
	for i, m := range slices.Backward(messages) {
		answer := m.Role == model.RoleAssistant && !m.has("tool_use")
		if answer || i == len(messages)-1 {
			m.Content[len(m.Content)-1].Cache = breakpoint()
		}
		if answer {
			return
		}
	}
}
