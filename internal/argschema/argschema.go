// Package argschema makes the JSON Schema of a Go function's arguments.
//
// The arguments are decoded with encoding/json, but the library that infers the schema goes by Go's types alone.
// Where the two differ, no call could satisfy both. This package corrects the schema there, or refuses the type.
package argschema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// For returns the schema of the JSON that decodes into a type.
func For(args reflect.Type) (*jsonschema.Schema, error) {
	corrected := corrections{}
	if err := corrected.visit(args); err != nil {
		return nil, err
	}
	return jsonschema.ForType(args, &jsonschema.ForOptions{TypeSchemas: corrected})
}

// corrections has a key for each visited type. Its schema is nil where the inferred one is right.
type corrections map[reflect.Type]*jsonschema.Schema

func (c corrections) visit(t reflect.Type) error {
	if _, visited := c[t]; visited {
		return nil
	}
	c[t] = nil
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		c[t] = &jsonschema.Schema{}
	case t == reflect.TypeFor[*json.RawMessage]():
		return fmt.Errorf("use json.RawMessage in place of %s", t) // The library would allow only null.
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		c[t] = &jsonschema.Schema{Type: "string"}
	case t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]():
		c[t] = &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()):
		return c.visit(t.Elem())
	case t.Kind() == reflect.Struct:
		return c.visitFields(t)
	}
	return nil
}

func (c corrections) visitFields(t reflect.Type) error {
	for _, field := range reflect.VisibleFields(t) {
		tag := field.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		switch {
		case field.Anonymous && name != "":
			return fmt.Errorf("the embedded field %s has a name in its json tag: remove the tag, or make it an ordinary field", field.Name)
		case field.Anonymous || !field.IsExported() || tag == "-":
			continue
		case slices.Contains(strings.Split(options, ","), "string"):
			return fmt.Errorf("the field %s has the option string in its json tag: remove it, or make the field a string", field.Name)
		}
		if err := c.visit(field.Type); err != nil {
			return err
		}
	}
	return nil
}
