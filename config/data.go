package config

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/spool-bot/spool/config/internal/yamlnode"
)

// Data is a JSON value whose strings are templates.
type Data struct {
	// root is a map[string]any or []any of the same, a *Template, or a constant.
	root any
	// secret reports that it holds a credential.
	secret bool
}

// Value fills the templates in. One that is a single expression keeps its type, and is not present if that has
// no value, unless an argument was given as null. Fields and items that are not present are left out.
func (d *Data) Value(vars Vars) (value any, present bool, err error) { return fillData(d.root, vars) }

// Template returns the value if it is just a string, and else nil.
func (d *Data) Template() *Template {
	t, _ := d.root.(*Template)
	return t
}

// MarshalJSON gives the source. Variables that hold credentials stay unexpanded.
func (d *Data) MarshalJSON() ([]byte, error) { return json.Marshal(d.root) }

func fillData(node any, vars Vars) (any, bool, error) {
	switch node := node.(type) {
	case *Template:
		return node.value(vars)
	case map[string]any:
		object := make(map[string]any, len(node))
		for name, child := range node {
			value, present, err := fillData(child, vars)
			if err != nil {
				return nil, false, err
			}
			if present {
				object[name] = value
			}
		}
		return object, true, nil
	case []any:
		list := make([]any, 0, len(node))
		for _, child := range node {
			value, present, err := fillData(child, vars)
			if err != nil {
				return nil, false, err
			}
			if present {
				list = append(list, value)
			}
		}
		return list, true, nil
	}
	return node, true, nil
}

func (d *Data) decode(l *loader, s source) { d.root = d.read(l, s) }

func (d *Data) read(l *loader, s source) any {
	switch s.Kind {
	case yaml.MappingNode:
		object := map[string]any{}
		for key, value := range yamlnode.Pairs(s.Node) {
			object[key.Value] = d.read(l, source{value, key.Value, s.tag})
		}
		return object
	case yaml.SequenceNode:
		list := make([]any, len(s.Content))
		for i, item := range s.Content {
			list[i] = d.read(l, s.with(item))
		}
		return list
	}
	t := &Template{}
	t.decode(l, s)
	d.secret = d.secret || t.secret
	// A credential from a variable is text, even if it is all digits.
	if text, whole := t.prefix(); whole && (!t.secret || !strings.Contains(s.Value, "${")) {
		value := typed(s.Node, text)
		if _, isText := value.(string); !isText {
			return value
		}
	}
	return t
}
