package anthropic

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/model"
)

// block is a content block of any type.
type block struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`

	// Thinking is a pointer, as a block whose thinking is withheld still needs the field.
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string `json:"tool_use_id,omitempty"`
	Content   string `json:"content,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`

	Source *imageSource `json:"source,omitempty"`

	Cache *cacheControl `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

type cacheControl struct {
	Type string `json:"type"`
}

func breakpoint() *cacheControl { return &cacheControl{"ephemeral"} }

// sealed reports whether b is thinking that the API can verify, and so takes back.
func (b block) sealed() bool {
	return b.Type == "thinking" && b.Thinking != nil && b.Signature != "" || b.Type == "redacted_thinking" && b.Data != ""
}

// thought is a sealed block and its place in a message. A list of them is the stored form of [model.Opaque]'s data.
type thought struct {
	Block block `json:"block"`
	// Text and Calls are how many bytes and calls came before it.
	Text  int `json:"text,omitempty"`
	Calls int `json:"calls,omitempty"`
}

// restore returns the thoughts of a message from origin, and none for any other.
func restore(o *model.Opaque, origin string) []thought {
	var thoughts []thought
	if o == nil || o.Origin != origin || json.Unmarshal(o.Data, &thoughts) != nil {
		return nil
	}
	return slices.DeleteFunc(thoughts, func(t thought) bool { return !t.Block.sealed() })
}

// assistantBlocks puts a message's thoughts back between its text and calls.
func assistantBlocks(m model.Message, thoughts []thought) []block {
	blocks := make([]block, 0, len(thoughts)+len(m.Calls)+1)
	var textDone, callsDone int
	upTo := func(text, calls int) {
		if part := chat.Prefix(m.Text[textDone:], max(text, textDone)-textDone); strings.TrimSpace(part) != "" {
			blocks, textDone = append(blocks, block{Type: "text", Text: part}), textDone+len(part)
		}
		for ; callsDone < min(calls, len(m.Calls)); callsDone++ {
			c := m.Calls[callsDone]
			blocks = append(blocks, block{Type: "tool_use", ID: c.ID, Name: c.Name, Input: json.RawMessage(c.Args)})
		}
	}
	for _, t := range thoughts {
		upTo(t.Text, t.Calls)
		blocks = append(blocks, t.Block)
	}
	upTo(len(m.Text), len(m.Calls))
	// The API refuses a message that ends in thinking.
	for len(blocks) > 0 && blocks[len(blocks)-1].sealed() {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}
