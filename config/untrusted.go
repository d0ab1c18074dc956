package config

import (
	"encoding/json"
	"maps"
	"slices"
)

// The values of [Agent.AfterUntrusted] that guard an agent. Any other allows every call.
const (
	ApproveAfterUntrusted = "approve"
	RefuseAfterUntrusted  = "refuse"
)

// Stricter returns the stricter of two values of [Agent.AfterUntrusted].
func Stricter(a, b string) string {
	order := []string{ApproveAfterUntrusted, RefuseAfterUntrusted}
	if slices.Index(order, b) > slices.Index(order, a) {
		return b
	}
	return a
}

// AnswersWithoutText reports whether the agent's answer can hold only enums, numbers and booleans.
// Nothing that such an agent has read can reach its caller as text.
func (a *Agent) AnswersWithoutText() bool {
	if a.Kind == Classifier {
		leadsOn := func(category *Category) bool { return category.Agent != "" }
		return !slices.ContainsFunc(slices.Collect(maps.Values(a.Categories)), leadsOn)
	}
	return a.Kind != Summarizer && !admitsText(a.OutputSchema)
}

// outputShape is the keywords of a JSON Schema that decide whether a value may hold free text.
type outputShape struct {
	Ref        string                     `json:"$ref"`
	Type       json.RawMessage            `json:"type"`
	Enum       json.RawMessage            `json:"enum"`
	Const      json.RawMessage            `json:"const"`
	AnyOf      []json.RawMessage          `json:"anyOf"`
	OneOf      []json.RawMessage          `json:"oneOf"`
	Properties map[string]json.RawMessage `json:"properties"`
	Patterns   json.RawMessage            `json:"patternProperties"`
	Additional json.RawMessage            `json:"additionalProperties"`
	Items      json.RawMessage            `json:"items"`
	Prefix     []json.RawMessage          `json:"prefixItems"`
}

// admitsText reports whether a value that follows a schema may hold free text. In doubt, it may.
func admitsText(schema json.RawMessage) bool {
	var shape outputShape
	if json.Unmarshal(schema, &shape) != nil || shape.Ref != "" {
		return true
	}
	if shape.Enum != nil || shape.Const != nil {
		return false
	}
	for _, choices := range [][]json.RawMessage{shape.AnyOf, shape.OneOf} {
		if len(choices) > 0 && !slices.ContainsFunc(choices, admitsText) {
			return false
		}
	}
	types := make([]string, 1)
	if json.Unmarshal(shape.Type, &types[0]) != nil && json.Unmarshal(shape.Type, &types) != nil {
		return true
	}
	return slices.ContainsFunc(types, shape.admitsTextAs)
}

func (s outputShape) admitsTextAs(typeName string) bool {
	switch typeName {
	case "number", "integer", "boolean", "null":
		return false
	case "array":
		return admitsText(s.Items) || slices.ContainsFunc(s.Prefix, admitsText)
	case "object":
		// The name of a further property would be free text.
		closed := string(s.Additional) == "false" && s.Patterns == nil
		return !closed || slices.ContainsFunc(slices.Collect(maps.Values(s.Properties)), admitsText)
	default:
		return true
	}
}
