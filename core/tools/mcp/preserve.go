package mcp

import (
	"encoding/json"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/spool-bot/spool/core/schema"
)

// The SDK loses three things as it decodes a result: that a tool needs tasks, the last digits of
// large integers, and the whole result if one item of its content is of a kind that it does not know.
// It has no hook for raw results, and its HTTP connection stops working when it is wrapped.
// So each message is rewritten on its way to the SDK, and what would be lost travels in the result's _meta.

const (
	// preservedField is the key in a result's _meta that holds a [preserved], as JSON in a string.
	preservedField = "spool/preserved"
	// maxPreserved is the SDK's limit for a message. It leaves room for the escapes
	// that rewriting adds to one of maxMessage bytes, which is the limit that counts.
	maxPreserved = 4 * maxMessage
)

// preserved is what the SDK would lose of one result.
type preserved struct {
	// Tools holds every tool on a page of the list, by name.
	Tools map[string]preservedTool `json:"tools,omitempty"`
	// Structured is the structured content.
	Structured json.RawMessage `json:"structured,omitempty"`
	// Unknown holds the items of content that the SDK cannot decode.
	Unknown []json.RawMessage `json:"unknown,omitempty"`
}

type preservedTool struct {
	NeedsTasks bool `json:"needs_tasks,omitempty"`
}

// preserve rewrites the answer to tools/list or tools/call. It returns any other message as it is, even a malformed one.
func preserve(message []byte) []byte {
	var envelope, result map[string]json.RawMessage
	if json.Unmarshal(message, &envelope) != nil || json.Unmarshal(envelope["result"], &result) != nil {
		return message
	}
	if result["tools"] == nil && result["content"] == nil && result["structuredContent"] == nil {
		return message
	}
	kept := preserved{Tools: toolsOnPage(result["tools"])}
	if string(result["structuredContent"]) != "null" {
		kept.Structured = result["structuredContent"]
	}
	delete(result, "structuredContent")

	var items []json.RawMessage
	if json.Unmarshal(result["content"], &items) == nil {
		known := slices.DeleteFunc(items, func(item json.RawMessage) bool {
			unknown := json.Unmarshal([]byte(`{"content":[`+string(item)+`]}`), new(sdk.CallToolResult)) != nil
			if unknown {
				kept.Unknown = append(kept.Unknown, item)
			}
			return unknown
		})
		result["content"] = encode(known)
	}
	result["_meta"] = encode(map[string]string{preservedField: schema.Encode(kept)})
	envelope["result"] = encode(result)
	return encode(envelope)
}

func encode(value any) json.RawMessage { return json.RawMessage(schema.Encode(value)) }

func toolsOnPage(list json.RawMessage) map[string]preservedTool {
	var page []struct {
		Name      string `json:"name"`
		Execution struct {
			TaskSupport string `json:"taskSupport"`
		} `json:"execution"`
	}
	_ = json.Unmarshal(list, &page) // A field of the wrong type is skipped, and the SDK judges the list.
	all := make(map[string]preservedTool, len(page))
	for _, t := range page {
		if t.Name != "" {
			all[t.Name] = preservedTool{NeedsTasks: t.Execution.TaskSupport == "required"}
		}
	}
	return all
}

// preservedIn returns what [preserve] has put into a result's _meta.
func preservedIn(meta sdk.Meta) (kept preserved) {
	text, _ := meta[preservedField].(string)
	_ = json.Unmarshal([]byte(text), &kept) // A result that was not rewritten had nothing to lose.
	return kept
}
