package wire

import (
	"strings"
	"unicode"
)

// hiddenBlocks are what a model may put ahead of its answer that is not for
// people: thinking, and tool calls that its server failed to parse. A block
// without an end runs to the end of the reply.
var hiddenBlocks = [...]struct{ start, end string }{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"<thought>", "</thought>"},
	{"[THINK]", "[/THINK]"},
	{"<|channel|>analysis", "<|channel|>final<|message|>"},
	{"<tool_call>", "</tool_call>"},
	{"<tool_calls>", "</tool_calls>"},
	{"<function_call>", "</function_call>"},
	{"<function_calls>", "</function_calls>"},
	{"<function=", "</function>"},
	{"<invoke name=", "</invoke>"},
	{"<minimax:tool_call>", "</minimax:tool_call>"},
	{"[TOOL_CALLS]", ""},
	{"<|tool_call", ""},
	{"<|python_tag|>", ""},
	{"<｜tool▁call", ""},
	{"<｜DSML｜", ""},
}

// Text gathers the visible text of a reply, however its chunks break. Once the
// answer has begun, everything is part of it: a tag in a code sample survives.
type Text struct {
	// Preview, if set, is given the whole visible text each time it grows.
	Preview func(string)

	visible strings.Builder
	// undecided is text that may turn out to be part of a tag.
	undecided string
	hiding    bool
	// end is the tag that ends the hiding.
	end string
}

// Add takes the next chunk.
func (t *Text) Add(chunk string) {
	if t.visible.Len() == 0 {
		chunk = t.skipHidden(t.undecided + chunk)
	}
	if chunk == "" {
		return
	}
	t.visible.WriteString(chunk)
	if t.Preview != nil {
		t.Preview(t.visible.String())
	}
}

// skipHidden returns the start of the answer, if s holds it.
func (t *Text) skipHidden(s string) string {
	t.undecided = ""
	for {
		if t.hiding {
			_, after, ended := strings.Cut(s, t.end)
			if !ended || t.end == "" {
				t.undecided = s[max(len(s)-len(t.end), 0):]
				return ""
			}
			s, t.hiding = after, false
		}
		s = strings.TrimLeftFunc(s, unicode.IsSpace)
		if after, stray := strings.CutPrefix(s, thinkEnd); stray {
			s = after
			continue
		}
		partial := strings.HasPrefix(thinkEnd, s)
		for _, block := range hiddenBlocks {
			if after, ok := strings.CutPrefix(s, block.start); ok {
				s, t.hiding, t.end = after, true, block.end
				break
			}
			partial = partial || strings.HasPrefix(block.start, s)
		}
		switch {
		case t.hiding:
		case partial:
			t.undecided = s
			return ""
		default:
			return s
		}
	}
}

// Len returns the bytes of visible text so far.
func (t *Text) Len() int { return t.visible.Len() }

// String returns the visible text of a reply that has ended.
func (t *Text) String() string {
	// A lone bracket is an answer. More than that is a tag that was cut short.
	if !t.hiding && len(t.undecided) == 1 {
		return t.undecided
	}
	return t.visible.String()
}

const thinkEnd = "</think>"

// CutUnopened removes thinking that has no opening tag, because the server's
// template wrote that. It is known by a closing tag that stands alone on its
// line with neither an opening tag nor a code fence before it.
func CutUnopened(text string) (answer string, found bool) {
	before, after, found := strings.Cut(text, "\n"+thinkEnd+"\n")
	if !found || strings.Contains(before, "<think>") || strings.Count(before, "```")%2 == 1 {
		return text, false
	}
	return strings.TrimLeftFunc(after, unicode.IsSpace), true
}
