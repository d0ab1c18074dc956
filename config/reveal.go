package config

import (
	"fmt"
	"strings"
)

// Reveal spells the expression with its credentials, to tell whether one has changed.
func (e *Expression) Reveal() string { return e.program.Source().String() }

// Reveal is as [Expression.Reveal].
func (t *Template) Reveal() string {
	var out strings.Builder
	for _, p := range t.parts {
		fmt.Fprintf(&out, "%q", p.text)
		if p.expression != nil {
			fmt.Fprintf(&out, "{{%q}}", p.expression.Reveal())
		}
	}
	return out.String()
}

// Reveal is as [Expression.Reveal].
func (d *Data) Reveal() string { return revealData(d.root) }

func revealData(node any) string {
	switch node := node.(type) {
	case *Template:
		return node.Reveal()
	case map[string]any:
		object := map[string]string{}
		for name, child := range node {
			object[name] = revealData(child)
		}
		return fmt.Sprintf("%q", object)
	case []any:
		var items []string
		for _, child := range node {
			items = append(items, revealData(child))
		}
		return fmt.Sprintf("%q", items)
	}
	return fmt.Sprintf("%#v", node)
}
