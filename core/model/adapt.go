package model

import (
	"encoding/json"
	"sync"
)

// maxAdaptations bounds the schemas that an endpoint remembers: a tool server can change its own at will.
const maxAdaptations = 4096

// SchemaAdapter is a [Provider] that takes only some of JSON Schema for a tool's parameters.
type SchemaAdapter interface {
	// AdaptSchema returns a schema that the provider takes, or says why there is none. It does no I/O.
	AdaptSchema(schema json.RawMessage) (json.RawMessage, error)
}

// adaptations holds what became of each schema, by its text. Nil stands for one that cannot be adapted.
type adaptations struct {
	mu    sync.Mutex
	known map[string]json.RawMessage
}

// adapted rewrites tools, in place, as the provider takes them. It leaves out those that it would refuse, and warns once.
func (e *Endpoint) adapted(tools []Tool) []Tool {
	adapter, picky := e.provider.(SchemaAdapter)
	if !picky {
		return tools
	}
	a := &e.adaptations
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.known == nil || len(a.known) > maxAdaptations {
		a.known = map[string]json.RawMessage{}
	}
	kept := tools[:0]
	for _, t := range tools {
		schema, known := a.known[string(t.Schema)]
		if !known {
			var err error
			if schema, err = adapter.AdaptSchema(t.Schema); err != nil {
				e.log.Warn("leaving out a tool whose schema the model cannot take", "model", e.cfg.Name, "tool", t.Name, "err", err)
				schema = nil
			}
			a.known[string(t.Schema)] = schema
		}
		t.Schema = schema
		if schema != nil {
			kept = append(kept, t)
		}
	}
	return kept
}
