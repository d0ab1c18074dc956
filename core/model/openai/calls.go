package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/model/internal/wire"
)

// callDelta is a piece of a tool call.
type callDelta struct {
	// Index is a pointer, as a missing one must not read as the first call's.
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content"`
}

// arguments is JSON text in a string, or the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(a))
	}
	if string(data) != "null" {
		*a = arguments(data)
	}
	return nil
}

type call struct {
	index    *int
	id, name string
	args     strings.Builder
	extra    json.RawMessage

	// Where the arguments stand, which tells a next call from more of this one.
	depth           int
	quoted, escaped bool
}

func (c *call) write(args string) {
	c.args.WriteString(args)
	for _, b := range []byte(args) {
		switch {
		case c.escaped:
			c.escaped = false
		case b == '"':
			c.quoted = !c.quoted
		case c.quoted:
			c.escaped = b == '\\'
		case b == '{':
			c.depth++
		case b == '}':
			c.depth--
		}
	}
}

// calls puts tool calls together from their pieces. Servers leave out ids or
// indexes, give every call the same one, or repeat the name in every piece.
type calls struct {
	list []*call
	// whole reports that each piece is a call of its own.
	whole bool
}

// add takes a piece, and returns how much it added.
func (cs *calls) add(d callDelta) (size int) {
	c := cs.find(d)
	if c == nil || cs.whole || c.endsBefore(d) {
		c = &call{index: d.Index}
		cs.list = append(cs.list, c)
	}
	if c.id == "" {
		c.id, size = d.ID, len(d.ID)
	}
	if c.name == "" {
		c.name, size = d.Function.Name, size+len(d.Function.Name)
	}
	args := string(d.Function.Arguments)
	if c.args.String() == "{}" && strings.HasPrefix(args, "{") {
		c.args.Reset() // Proxies of Anthropic's models open with a placeholder.
	}
	c.write(args)
	if wire.Present(d.Extra) {
		c.extra = d.Extra
	}
	return size + len(args) + len(d.Extra)
}

// find returns the latest call that a piece can belong to.
func (cs *calls) find(d callDelta) *call {
	var open *call
	for _, c := range slices.Backward(cs.list) {
		if d.Index != nil && c.index != nil && *d.Index != *c.index {
			continue
		}
		if d.ID == "" || d.ID == c.id {
			return c
		}
		open = cmp.Or(open, c)
	}
	// An unknown id starts a call only if it comes with a name.
	if open != nil && (d.Function.Name == "" || open.name == "") {
		return open
	}
	return nil
}

// endsBefore reports whether a piece that seems to be this call's starts another.
func (c *call) endsBefore(d callDelta) bool {
	name := d.Function.Name
	if name == "" || c.name == "" || c.depth > 0 {
		return false
	}
	return name != c.name || c.args.Len() > 0 && strings.HasPrefix(string(d.Function.Arguments), "{")
}

// result returns the calls that name a tool, and the extra content of each if any has some.
func (cs *calls) result() (list []model.Call, extras []json.RawMessage) {
	for _, c := range cs.list {
		if c.name != "" {
			list = append(list, model.Call{ID: c.id, Name: c.name, Args: c.args.String()})
			extras = append(extras, c.extra)
		}
	}
	if !slices.ContainsFunc(extras, wire.Present) {
		extras = nil
	}
	return list, extras
}
