package config

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// This file makes the JSON Schema that spool schema prints. It follows decode.go case by case.

// descriptions maps the name of each of this package's structs, and of each of
// their fields as Type.Field, to its comment. It is written by go generate ./cmd/spool.
//
//go:embed descriptions.json
var descriptions []byte

type object = map[string]any

func anyOf(forms ...any) object { return object{"anyOf": forms} }

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func matching(pattern string) object { return object{"type": "string", "pattern": pattern} }

// schemaWriter collects the definitions of the types that it meets.
type schemaWriter struct {
	types       Types
	definitions object
	// describe returns the description of one of this package's structs or, given a field's name, of that field.
	describe func(owner reflect.Type, field string) string
}

// Schema returns the JSON Schema, for editors, of a config that may use these types.
// A key of an added type is described by the help tag of its field.
func (t Types) Schema() ([]byte, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	var described map[string]string
	if err := json.Unmarshal(descriptions, &described); err != nil {
		return nil, err
	}
	return t.schema(func(owner reflect.Type, field string) string { return described[descriptionKey(owner, field)] })
}

func descriptionKey(owner reflect.Type, field string) string {
	return strings.TrimSuffix(owner.Name()+"."+field, ".")
}

// isOwn reports whether this package defines a type.
func isOwn(typ reflect.Type) bool { return typ.PkgPath() == reflect.TypeFor[Config]().PkgPath() }

func (t Types) schema(describe func(owner reflect.Type, field string) string) ([]byte, error) {
	w := schemaWriter{t, object{
		"text":     object{"type": []string{"string", "number", "boolean"}},
		"variable": matching(`\$\{[^}]+\}`),
		"switch":   anyOf(object{"type": "boolean"}, matching(`^(true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$`), ref("variable")),
		"duration": anyOf(matching(`^(0|([0-9]+(\.[0-9]+)? *(d|h|m|s|ms|us|µs|ns) *)+)$`), object{"const": 0}, ref("variable")),
	}, describe}
	root := w.structure(reflect.TypeFor[Config]())
	root["patternProperties"] = object{"^x-": object{"description": "A home for anchors."}}
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "spool.yaml", w.definitions
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	err := encoder.Encode(root)
	return out.Bytes(), err
}

// value follows [loader.decode]: what may stand under a key with these tags.
func (w schemaWriter) value(typ reflect.Type, tag reflect.StructTag) object {
	forms := w.forms(typ, tag)
	key, inner := tag.Get("short"), indirect(typ)
	if key != "" && inner.Kind() == reflect.Struct {
		f := fields(reflect.New(inner).Elem())[key]
		forms = append(forms, w.forms(f.value.Type(), f.tag)...)
	}
	if _, switched := tag.Lookup("on"); switched {
		forms = append(forms, ref("switch"))
	}
	if typ.Kind() != reflect.Pointer && !isScalar(reflect.Zero(typ)) && tag.Get("min") == "" {
		forms = append(forms, object{"type": "null"})
	}
	if len(forms) == 1 {
		return forms[0].(object)
	}
	return anyOf(forms...)
}

func indirect(typ reflect.Type) reflect.Type {
	if typ.Kind() == reflect.Pointer {
		return typ.Elem()
	}
	return typ
}

// forms follows [loader.fill].
func (w schemaWriter) forms(typ reflect.Type, tag reflect.StructTag) []any {
	switch reflect.New(typ).Interface().(type) {
	case *json.RawMessage, *Data:
		return []any{object{}}
	case *Source, *Expression, *Template:
		return []any{ref("text")}
	case *Block:
		return w.forms(reflect.TypeFor[[]Step](), tag)
	case *Params:
		kind := anyOf(object{"enum": strings.Fields("string number integer boolean array object null")}, ref("variable"))
		param := object{"type": "object", "properties": object{
			"type": anyOf(kind, object{"type": "array"}), "description": ref("text"), "optional": ref("switch"), "required": object{"type": "array"},
		}}
		return []any{object{"type": "object", "additionalProperties": anyOf(param, kind)}}
	case selfDecoder:
		panic(fmt.Sprintf("%v decodes itself: add its form here", typ))
	}
	switch {
	case isScalar(reflect.Zero(typ)):
		return w.scalar(typ, tag)
	case typ.Kind() == reflect.Pointer:
		return w.forms(typ.Elem(), tag)
	case typ.Kind() == reflect.Slice:
		list := object{"type": "array", "items": w.value(typ.Elem(), itemTag(tag))}
		if tag.Get("min") != "" {
			list["minItems"] = 1
		}
		return []any{list, list["items"]}
	case typ.Kind() == reflect.Map:
		return []any{object{"type": "object", "properties": object{"<<": true}, "additionalProperties": w.value(typ.Elem(), tag)}}
	}
	name := typ.Name()
	if name == "" {
		return []any{w.structure(typ)}
	} else if !isOwn(typ) {
		name = strings.ReplaceAll(typ.PkgPath(), "/", ".") + "." + name
	}
	if _, begun := w.definitions[name]; !begun {
		w.definitions[name] = nil // It may hold itself.
		w.definitions[name] = w.structure(typ)
	}
	return []any{ref(name)}
}

// scalar follows [loader.fillScalar].
func (w schemaWriter) scalar(typ reflect.Type, tag reflect.StructTag) []any {
	choices, number := strings.Fields(tag.Get("oneof")), object{"type": "number", "minimum": 0}
	if tag.Get("min") != "" {
		number = object{"type": "number", "exclusiveMinimum": 0}
	}
	v := reflect.Zero(typ)
	switch {
	case typ == reflect.TypeFor[time.Duration]():
		return []any{ref("duration")}
	case typ == reflect.TypeFor[slog.Level]():
		return []any{object{"enum": strings.Fields("debug info warn error")}, ref("variable")}
	case len(choices) > 0:
		return []any{object{"enum": choices}, ref("variable")}
	case typ.Kind() == reflect.Bool:
		return []any{ref("switch")}
	case v.CanInt():
		number["type"] = "integer"
		return []any{number, matching(`^[0-9][0-9_]*$`), ref("variable")}
	case v.CanFloat():
		return []any{number, matching(`^[0-9][0-9_]*(\.[0-9]+)?$`), ref("variable")}
	}
	return []any{ref("text")}
}

// structure follows [loader.fillStruct].
func (w schemaWriter) structure(typ reflect.Type) object {
	schema := object{"type": "object", "properties": w.properties(typ, nil), "additionalProperties": false}
	if text := w.description(typ, ""); text != "" {
		schema["description"] = text
	}
	entry, typed := reflect.TypeAssert[typedEntry](reflect.New(typ))
	if !typed {
		return schema
	}
	decidingKey, variants := entry.variants(w.types)
	if !slices.ContainsFunc(variants, func(v variant) bool { return v.settings != nil || v.keys != nil }) {
		return schema
	}
	// A merge may bring the type. Where it or a variable hides that, other keys are not judged.
	delete(schema, "additionalProperties")
	cases := []any{object{"if": object{"required": []string{"<<"}}, "else": object{"required": []string{decidingKey}}}}
	for _, v := range variants {
		kind, properties := v.name, w.properties(typ, v.keys)
		if v.settings != nil {
			maps.Copy(properties, w.properties(reflect.TypeOf(v.settings()).Elem(), nil))
		}
		for common := range schema["properties"].(object) {
			properties[common] = true
		}
		cases = append(cases, object{
			"if":   object{"properties": object{decidingKey: object{"const": kind}}, "required": []string{decidingKey}},
			"then": object{"properties": properties, "additionalProperties": false},
		})
	}
	schema["allOf"] = cases
	return schema
}

// properties follows [fields].
func (w schemaWriter) properties(typ reflect.Type, optional []string) object {
	all := object{"<<": true}
	for f := range typ.Fields() {
		key, tag := keyOf(f), f.Tag
		if key == "" || tag.Get("optional") != "" && !slices.Contains(optional, key) {
			continue
		}
		if entry, typed := reflect.TypeAssert[typedEntry](reflect.New(typ)); typed {
			decidingKey, variants := entry.variants(w.types)
			if key == decidingKey {
				tag = oneOfTag(variants)
			}
		}
		schema := w.value(f.Type, tag)
		if text := w.description(typ, f.Name); text != "" {
			schema["description"] = text
		}
		if typ == reflect.TypeFor[Messages]() {
			var c Config
			c.defaults()
			schema["default"] = reflect.ValueOf(c.Messages).FieldByIndex(f.Index).Interface()
		}
		all[key] = schema
	}
	return all
}

// description returns that of a struct or, given a field's name, of that field.
func (w schemaWriter) description(owner reflect.Type, field string) string {
	if isOwn(owner) {
		return w.describe(owner, field)
	}
	f, _ := owner.FieldByName(field)
	return f.Tag.Get("help")
}
