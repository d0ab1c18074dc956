package openai

import (
	"encoding/json"
	"strings"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// reasoning is the fields of a message that its server wants back.
type reasoning struct {
	// ReasoningContent is DeepSeek's and llama.cpp's. Even an empty one is required back.
	ReasoningContent *string `json:"reasoning_content,omitempty"`
	// Reasoning is vLLM's and Ollama's.
	Reasoning string `json:"reasoning,omitempty"`
	// Details is OpenRouter's.
	Details []detail `json:"reasoning_details,omitempty"`
	// Extra is Gemini's.
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

type detail map[string]json.RawMessage

// opaque is the stored form of [model.Opaque]'s data.
type opaque struct {
	reasoning
	// Calls is the extra_content of each call, by position, as ids may be rewritten.
	Calls []json.RawMessage `json:"calls,omitempty"`
}

// restore returns what was kept of a message from origin, and nothing for any other.
func restore(o *model.Opaque, origin string) opaque {
	if o == nil || o.Origin != origin {
		return opaque{}
	}
	var kept opaque
	if json.Unmarshal(o.Data, &kept) != nil {
		return opaque{}
	}
	return kept
}

// thoughts puts streamed reasoning together as a whole response would have it.
type thoughts struct {
	content, plain strings.Builder
	hasContent     bool
	extra          json.RawMessage
	details        []detail
	// prose is the text so far of the last detail, and field its name there.
	prose strings.Builder
	field string
}

// add takes the reasoning of a delta, and returns its size.
func (t *thoughts) add(r reasoning) int {
	size := len(r.Extra)
	if r.ReasoningContent != nil {
		t.hasContent = true
		t.content.WriteString(*r.ReasoningContent)
		size += len(*r.ReasoningContent)
	} else if len(r.Details) == 0 {
		t.plain.WriteString(r.Reasoning)
		size += len(r.Reasoning)
	}
	if wire.Present(r.Extra) {
		t.extra = r.Extra
	}
	for _, d := range r.Details {
		size += t.addDetail(d)
	}
	return size
}

// addDetail joins the fragments of one text or summary, whose signature comes with the last.
func (t *thoughts) addDetail(d detail) (size int) {
	if len(d) == 0 {
		return 0
	}
	var field, text string
	switch string(d["type"]) {
	case `"reasoning.text"`:
		field = "text"
	case `"reasoning.summary"`:
		field = "summary"
	}
	if field == "" || field != t.field || !t.continues(d) {
		t.seal()
		t.details, t.field = append(t.details, detail{}), field
	}
	last := t.details[len(t.details)-1]
	for name, value := range d {
		if name == field && json.Unmarshal(value, &text) == nil {
			t.prose.WriteString(text)
			size += len(text)
		} else if !wire.Present(last[name]) {
			last[name] = value
			size += len(name) + len(value)
		}
	}
	return size
}

func (t *thoughts) continues(d detail) bool {
	last := t.details[len(t.details)-1]
	return string(last["index"]) == string(d["index"]) && !wire.Present(last["signature"])
}

func (t *thoughts) seal() {
	if t.field != "" {
		t.details[len(t.details)-1][t.field], _ = json.Marshal(t.prose.String()) // A string always encodes.
	}
	t.prose.Reset()
	t.field = ""
}

// opaque returns what is to be kept, or nil.
func (t *thoughts) opaque(origin string, calls []json.RawMessage) *model.Opaque {
	t.seal()
	kept := opaque{reasoning{Reasoning: t.plain.String(), Details: t.details, Extra: t.extra}, calls}
	if t.hasContent {
		kept.ReasoningContent = new(t.content.String())
	}
	data, err := json.Marshal(kept)
	if err != nil || !wire.Present(data) {
		return nil
	}
	return &model.Opaque{Origin: origin, Data: data}
}
