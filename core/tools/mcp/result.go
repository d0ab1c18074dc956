package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/files"
	"github.com/spool-bot/spool/core/schema"
	"github.com/spool-bot/spool/core/tools"
)

// maxResult is how many bytes of a result are kept for the model to page through.
const maxResult = 1 << 20

// maxFiles is how many items of a result are looked at for files.
const maxFiles = 20

func (s *Server) result(ctx context.Context, call tools.Call, r *sdk.CallToolResult) (tools.Result, error) {
	if r.NeedsInput() {
		return tools.Result{}, failure{code: "needs_input", text: "the server stopped to ask for more input, which cannot be given here", uncertain: true}
	}
	var parts []string
	worded := false
	for i, content := range r.Content {
		_, isText := content.(*sdk.TextContent)
		parts, worded = append(parts, render(content)), worded || isText
		if name, data := binary(content); len(data) > 0 && i < maxFiles {
			if f, err := call.KeepFile(ctx, name, data); err == nil {
				parts[i] = "[Kept as the file " + files.Label(f) + ". The user has not been sent it.]"
			}
		}
	}
	// Beside text, structured content only says the same again.
	if r.StructuredContent != nil && !worded {
		parts = append(parts, schema.Encode(r.StructuredContent))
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
	return "[Not shown: content that is not text]"
}
