package fakemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Request is one call of the model.
type Request struct {
	Model    string
	Messages []Message
	// Tools is the names of the tools on offer.
	Tools []string
	// Notes are what Spool has added to the conversation, such as the date. Messages are without them.
	Notes []string
	// Raw is the body.
	Raw string
	// Responses reports a request of the Responses API, and not of Chat Completions.
	Responses bool

	stream bool
}

// Message is one entry of a request's conversation.
type Message struct {
	Role, Content string
	ToolCalls     []ToolCall `json:"tool_calls"`
	ToolCallID    string     `json:"tool_call_id"`
	Images        [][]byte   `json:"-"`
}

// ToolCall is an earlier call, as a request replays it.
type ToolCall struct {
	ID, Type string
	Function struct{ Name, Arguments string }
}

// System returns the instructions.
func (r Request) System() string {
	if len(r.Messages) > 0 && r.Messages[0].Role == "system" {
		return r.Messages[0].Content
	}
	return ""
}

// Input returns the last user message.
func (r Request) Input() string {
	if i := r.lastUser(); i >= 0 {
		return r.Messages[i].Content
	}
	return ""
}

// Results returns the tool results after the last user message.
func (r Request) Results() []string {
	var results []string
	for _, m := range r.Messages[r.lastUser()+1:] {
		if m.Role == "tool" {
			results = append(results, m.Content)
		}
	}
	return results
}

// Has reports whether s occurs in the body, or in a message or a note once it is decoded.
func (r Request) Has(s string) bool {
	return strings.Contains(r.Raw, s) || strings.Contains(strings.Join(r.Notes, "\n"), s) ||
		slices.ContainsFunc(r.Messages, func(m Message) bool { return strings.Contains(m.Content, s) })
}

// imageCaptions matches the text of a user's message that only carries the images of tools' results.
var imageCaptions = regexp.MustCompile(`^(\[The image \w+ is from the result of .*\]\n?)+$`)

// lastUser returns the index of the last message in which a user speaks, or -1.
func (r Request) lastUser() int {
	for i, m := range slices.Backward(r.Messages) {
		if m.Role == "user" && !imageCaptions.MatchString(m.Content) {
			return i
		}
	}
	return -1
}

var (
	validName = regexp.MustCompile(`^[\w-]{1,64}$`)
	validID   = regexp.MustCompile(`^[\w-]{1,40}$`)
)

// parse reads a body, and refuses what some real provider would.
func parse(raw []byte) (Request, error) {
	var body struct {
		Model    string
		Stream   bool
		Messages []Message
		Tools    []struct {
			Type     string
			Function struct {
				Name       string
				Parameters struct{ Type string }
			}
		}
		ToolChoice    any `json:"tool_choice"`
		StreamOptions any `json:"stream_options"`
	}
	if err := json.Unmarshal(raw, &body); err != nil {
		return Request{}, err
	}
	switch {
	case !utf8.Valid(raw):
		return Request{}, errors.New("the body is not UTF-8")
	case body.Model == "":
		return Request{}, errors.New("no model is named")
	case len(body.Tools) == 0 && (body.Tools != nil || body.ToolChoice != nil):
		return Request{}, errors.New("tools is empty, or tool_choice stands without it")
	case body.StreamOptions != nil && !body.Stream:
		return Request{}, errors.New("stream_options stands without stream")
	}
	r := Request{Model: body.Model, Messages: body.Messages, Raw: string(raw), stream: body.Stream}
	for _, t := range body.Tools {
		name := t.Function.Name
		if t.Type != "function" || !validName.MatchString(name) || slices.Contains(r.Tools, name) || t.Function.Parameters.Type != "object" {
			return Request{}, fmt.Errorf("tool %q is repeated, or has a bad type, name or schema", name)
		}
		r.Tools = append(r.Tools, name)
	}
	err := checkConversation(r.Messages)
	r.takeNotes()
	return r, err
}

var note = regexp.MustCompile(`(?s)\n\n<system_note>\n(.*?)\n</system_note>`)

// takeNotes moves the notes out of the messages.
func (r *Request) takeNotes() {
	for i, m := range r.Messages {
		for _, found := range note.FindAllStringSubmatch(m.Content, -1) {
			r.Notes = append(r.Notes, found[1])
		}
		r.Messages[i].Content = note.ReplaceAllString(m.Content, "")
	}
}

func checkConversation(messages []Message) error {
	follows := map[string][]string{
		"system":    {""},
		"user":      {"", "system", "assistant", "tool"},
		"assistant": {"user", "tool"},
		"tool":      {"assistant", "tool"},
	}
	previous, open, seen := "", map[string]bool{}, map[string]bool{}
	for i, m := range messages {
		switch {
		case !slices.Contains(follows[m.Role], previous):
			return fmt.Errorf("message %d: role %q after role %q", i, m.Role, previous)
		case strings.TrimSpace(m.Content) == "" && len(m.ToolCalls) == 0:
			return fmt.Errorf("message %d is empty", i)
		case m.Role == "tool" && !open[m.ToolCallID]:
			return fmt.Errorf("message %d answers no open call", i)
		case m.Role != "tool" && len(open) > 0:
			return fmt.Errorf("message %d comes before the calls have their results", i)
		}
		previous = m.Role
		delete(open, m.ToolCallID)
		for _, c := range m.ToolCalls {
			var args map[string]json.RawMessage
			if m.Role != "assistant" || c.Type != "function" || !validID.MatchString(c.ID) || seen[c.ID] ||
				!validName.MatchString(c.Function.Name) || json.Unmarshal([]byte(c.Function.Arguments), &args) != nil || args == nil {
				return fmt.Errorf("message %d: bad call %+v", i, c)
			}
			open[c.ID], seen[c.ID] = true, true
		}
	}
	if len(open) > 0 || previous != "user" && previous != "tool" {
		return errors.New("the conversation ends on neither a user's message nor its last result")
	}
	return nil
}
