package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/files"
	"github.com/spool-bot/spool/core/internal/convert"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
)

const (
	// maxResult is how many bytes of a result are kept for the model to page through.
	maxResult = 1 << 20
	// maxFiles is how many files are kept of one result.
	maxFiles = 20
	// maxUnknown is how many bytes are shown of an item of content that Spool cannot read.
	maxUnknown = 4096

	needsInput = "the server stopped to ask for more input, which cannot be given here"
)

// audience is whom a result is worded for.
type audience int

const (
	// forModel is given everything that the result holds.
	forModel audience = iota
	// forStep is a workflow's step. Its expressions decode a result that is JSON, so nothing is added to the server's text.
	forStep
)

func (s *Server) result(ctx context.Context, call tools.Call, r *sdk.CallToolResult, to audience) (tools.Result, error) {
	if r.NeedsInput() {
		return tools.Result{}, failure{code: "needs_input", text: needsInput, uncertain: true}
	}
	var parts, texts []string
	fileCount := 0
	for _, content := range r.Content {
		part := render(content)
		_, data := binary(content)
		switch c := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, c.Text)
		case *sdk.ResourceLink:
			if to == forModel {
				part = describeLink(c, s.catalog.Load().reader)
			}
		}
		if len(data) > 0 && fileCount < maxFiles {
			fileCount++
			part = keep(ctx, call, content, to)
		}
		parts = append(parts, part)
	}
	kept := preservedIn(r.Meta)
	for _, item := range kept.Unknown {
		parts = append(parts, s.describeUnknown(item))
	}
	if kept.Structured != nil {
		parts = withStructured(parts, texts, canonical(string(kept.Structured)), to)
	}
	text := s.scrub(strings.Join(parts, "\n"))
	if len(text) > maxResult {
		text = fmt.Sprintf("%s\n[The rest of these %d bytes was dropped.]", chat.Prefix(text, maxResult), len(text))
	}
	if r.IsError {
		return tools.Result{}, tools.Fail("tool_error", cmp.Or(text, "The tool failed, and gave no reason."))
	}
	return tools.Result{Text: text}, nil
}

// keep stores binary content as a file of the thread, and shows a model the
// file if it is an image. It returns the note that takes the content's place.
func keep(ctx context.Context, call tools.Call, content sdk.Content, to audience) string {
	name, data := binary(content)
	f, err := call.KeepFile(ctx, name, data)
	if err != nil {
		return render(content) + " [" + err.Error() + "]"
	}
	note := "[Kept as the file " + files.Label(f) + ". The user has not been sent it.]"
	if to == forModel && strings.HasPrefix(f.Type, "image/") {
		if err := call.ShowImage(ctx, f, data); err != nil {
			note += "\n[It is not shown to you: " + err.Error() + ".]"
		}
	}
	return note
}

// withStructured adds structured content to the parts of a result. Texts are those parts that the server sent as text.
func withStructured(parts, texts []string, structured string, to audience) []string {
	switch {
	case len(texts) == 0 && to == forStep:
		return append(parts, decodable(structured))
	case len(texts) == 0:
		return append(parts, structured)
	case to == forStep, slices.ContainsFunc(texts, func(text string) bool { return repeats(structured, text) }):
		return parts
	}
	return append(parts, "[Structured content]", structured)
}

// repeats reports whether structured content says just what a text does. It does if the text is the same JSON,
// or if it only wraps the text in an object, as servers do with a plain value under "result" or "content".
func repeats(structured, text string) bool {
	for _, value := range []string{canonical(text), schema.Encode(text)} {
		if structured == value || structured == `{"result":`+value+`}` || structured == `{"content":`+value+`}` {
			return true
		}
	}
	return false
}

// canonical returns JSON with sorted keys and without optional spaces or escapes, and any other text as it is.
func canonical(text string) string {
	if !convert.JSONFits(text) {
		return text
	}
	value, err := schema.Decode(text)
	if err != nil {
		return text
	}
	return schema.Encode(value)
}

// decodable rounds the numbers of JSON that expressions could not decode, as one of them has more than 64 bits.
func decodable(structured string) string {
	_, err := schema.Decode(structured)
	var rounded any
	if err == nil || json.Unmarshal([]byte(structured), &rounded) != nil {
		return structured
	}
	return schema.Encode(rounded)
}

// describeLink gives all that a link says of its resource. Reader names the tool that reads it, if one is offered.
func describeLink(link *sdk.ResourceLink, reader string) string {
	facts := []string{chat.Prefix(cmp.Or(link.Title, link.Name), 200), chat.Prefix(link.URI, maxURI), chat.Prefix(link.MIMEType, 100)}
	if link.Size != nil {
		facts = append(facts, fmt.Sprintf("%d bytes", *link.Size))
	}
	facts = append(facts, chat.Prefix(link.Description, maxDescription))
	note := "[Link: " + strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ") + "]"
	if reader != "" {
		note += " [" + reader + " reads it.]"
	}
	return note
}

// describeUnknown names the kind of an item that cannot be decoded, and gives the start of its JSON.
func (s *Server) describeUnknown(item json.RawMessage) string {
	var named struct{ Type string }
	_ = json.Unmarshal(item, &named) // An item that is no object has no kind.
	shown := s.scrub(canonical(string(item)))
	if len(shown) > maxUnknown {
		shown = fmt.Sprintf("%s (cut, of %d bytes)", chat.Prefix(shown, maxUnknown), len(shown))
	}
	return fmt.Sprintf("[Content of the kind %.100q, which Spool cannot read: %s]", named.Type, shown)
}

// binary returns the bytes of content that is not text, and a name for them.
func binary(content sdk.Content) (name string, data []byte) {
	switch c := content.(type) {
	case *sdk.ImageContent:
		return "image", c.Data
	case *sdk.AudioContent:
		return "audio", c.Data
	case *sdk.EmbeddedResource:
		if c.Resource != nil {
			return c.Resource.URI, c.Resource.Blob
		}
	}
	return "", nil
}

// render returns text as it is, and a note in place of anything else.
func render(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return fmt.Sprintf("[Not shown: an image, %.100s, %d bytes]", c.MIMEType, len(c.Data))
	case *sdk.AudioContent:
		return fmt.Sprintf("[Not shown: audio, %.100s, %d bytes]", c.MIMEType, len(c.Data))
	case *sdk.ResourceLink:
		return fmt.Sprintf("[Link: %.200s, %.2000s]", cmp.Or(c.Title, c.Name), c.URI)
	case *sdk.EmbeddedResource:
		if r := c.Resource; r != nil && len(r.Blob) > 0 {
			return fmt.Sprintf("[Not shown: the file %.500s, %.100s, %d bytes]", r.URI, r.MIMEType, len(r.Blob))
		} else if r != nil {
			return fmt.Sprintf("[File: %.500s]\n%s", r.URI, r.Text)
		}
	}
	return fmt.Sprintf("[Other content: %s]", schema.Encode(content))
}
