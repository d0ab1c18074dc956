package model

import (
	"encoding/json"
)

// maxAdaptations bounds the schemas that an endpoint remembers: a tool server can change its own at will.
const maxAdaptations = 4096

// SchemaAdapter is a [Provider] that takes only some of JSON Schema for a tool's parameters.
type SchemaAdapter interface {
	// AdaptSchema returns a schema that the provider takes, or says why there is none. It does no I/O.
	AdaptSchema(schema json.RawMessage) (json.RawMessage, error)
}

// adapted rewrites tools, in place, as the provider takes them. It leaves out those that it would refuse, and warns once.
func (e *Endpoint) adapted(tools []Tool) []Tool {
	adapter, picky := e.provider.(SchemaAdapter)
	if !picky {
		return tools
	}
	kept := tools[:0]
	for _, t := range tools {
		schema, _ := e.adaptations.Load(string(t.Schema), func() (json.RawMessage, error) {
			schema, err := adapter.AdaptSchema(t.Schema)
			if err != nil {
				e.log.Warn("leaving out a tool whose schema the model cannot take", "model", e.cfg.Name, "tool", t.Name, "err", err)
				schema = nil
			}
			return schema, nil // A refusal is cached too, so that it is logged once.
		})
		if schema != nil {
			t.Schema = schema
			kept = append(kept, t)
		}
	}
	return kept
}
