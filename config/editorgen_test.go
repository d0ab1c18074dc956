package config

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"log/slog"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// This file makes the JSON Schema that spool schema prints. It follows decode.go case by case.

type object = map[string]any

func anyOf(forms ...any) object { return object{"anyOf": forms} }

func ref(name string) object { return object{"$ref": "#/definitions/" + name} }

func matching(pattern string) object { return object{"type": "string", "pattern": pattern} }

// schemaWriter collects the definitions of the types that it meets.
type schemaWriter struct {
	*testing.T
	definitions object
	// comments holds those of types, and of fields as Type.Field.
	comments map[string]string
}

func editorSchema(t *testing.T) []byte {
	w := schemaWriter{t, object{
		"text":     object{"type": []string{"string", "number", "boolean"}},
		"variable": matching(`\$\{[^}]+\}`),
		"switch":   anyOf(object{"type": "boolean"}, matching(`^(true|True|TRUE|false|False|FALSE|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$`), ref("variable")),
		"duration": anyOf(matching(`^(0|([0-9]+(\.[0-9]+)? *(d|h|m|s|ms|us|µs|ns) *)+)$`), object{"const": 0}, ref("variable")),
	}, readComments(t)}
	root := w.structure(reflect.TypeFor[Config]())
	root["patternProperties"] = object{"^x-": object{"description": "A home for anchors."}}
	root["$schema"], root["title"], root["definitions"] = "http://json-schema.org/draft-07/schema#", "spool.yaml", w.definitions
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(root); err != nil {
		t.Fatal(err)
	}
	return []byte(out.String())
}

// value follows [loader.decode]: what may stand under a key with these tags.
func (w schemaWriter) value(typ reflect.Type, tag reflect.StructTag) object {
	forms := w.forms(typ, tag)
	if key, inner := tag.Get("short"), indirect(typ); key != "" && inner.Kind() == reflect.Struct {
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
		w.Fatalf("%v decodes itself: add its form here", typ)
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
	if _, begun := w.definitions[typ.Name()]; !begun {
		w.definitions[typ.Name()] = nil // It may hold itself.
		w.definitions[typ.Name()] = w.structure(typ)
	}
	return []any{ref(typ.Name())}
}

// scalar follows [loader.fillScalar].
func (w schemaWriter) scalar(typ reflect.Type, tag reflect.StructTag) []any {
	choices, number := strings.Fields(tag.Get("oneof")), object{"type": "number", "minimum": 0}
	if tag.Get("min") != "" {
		number = object{"type": "number", "exclusiveMinimum": 0}
	}
	switch v := reflect.Zero(typ); {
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
	if text := w.comment(typ, typ.Name()); text != "" {
		schema["description"] = text
	}
	entry, typed := reflect.TypeAssert[typedEntry](reflect.New(typ))
	if !typed || typ == reflect.TypeFor[Model]() {
		return schema
	}
	_, variants := entry.variants(StandardTypes())
	// A merge may bring the type. Where it or a variable hides that, other keys are not judged.
	delete(schema, "additionalProperties")
	cases := []any{object{"if": object{"required": []string{"<<"}}, "else": object{"required": []string{"type"}}}}
	for _, v := range variants {
		kind, properties := v.name, w.properties(typ, v.keys)
		if v.settings != nil {
			maps.Copy(properties, w.properties(reflect.TypeOf(v.settings()).Elem(), nil))
		}
		for common := range schema["properties"].(object) {
			properties[common] = true
		}
		cases = append(cases, object{
			"if":   object{"properties": object{"type": object{"const": kind}}, "required": []string{"type"}},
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
		key, tag := f.Tag.Get("yaml"), f.Tag
		if key == "" || key == "-" || tag.Get("optional") != "" && !slices.Contains(optional, key) {
			continue
		}
		if entry, typed := reflect.TypeAssert[typedEntry](reflect.New(typ)); typed {
			if decidingKey, variants := entry.variants(StandardTypes()); key == decidingKey {
				tag = oneOfTag(variants)
			}
		}
		schema := w.value(f.Type, tag)
		if text := w.describe(typ, f); text != "" {
			schema["description"] = text
		} else {
			w.Errorf("%s.%s needs a comment, which describes its key in the schema", typ.Name(), f.Name)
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

// describe returns a field's comment, or else one that names it above an earlier field, or else that of its type.
func (w schemaWriter) describe(owner reflect.Type, f reflect.StructField) string {
	for i := f.Index[0]; i >= 0; i-- {
		name := owner.Name() + "." + owner.Field(i).Name
		if text := w.comments[name]; text != "" && (i == f.Index[0] || slices.Contains(goName.FindAllString(text, -1), f.Name)) {
			return w.comment(owner, name)
		}
	}
	typ := f.Type
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, typ.Kind()) && typ.Name() == "" {
		typ = typ.Elem()
	}
	if isScalar(reflect.Zero(typ)) || reflect.PointerTo(typ).Implements(reflect.TypeFor[selfDecoder]()) && typ != reflect.TypeFor[Params]() {
		return "" // Such a comment is about Go.
	}
	return w.comment(typ, typ.Name())
}

var (
	goName = regexp.MustCompile(`\b[A-Z]\w*\b`)
	// mention is a Go name, unless it starts a later sentence, where "To" and "If" are English.
	mention = regexp.MustCompile(`(\. [A-Z][a-z]+\b)|\b[A-Z]\w*\b`)
)

// comment returns a comment with the keys of a struct in place of the names of its fields.
func (w schemaWriter) comment(owner reflect.Type, name string) string {
	return mention.ReplaceAllStringFunc(w.comments[name], func(word string) string {
		if owner.Kind() != reflect.Struct || word == name {
			return word
		}
		if f, ok := owner.FieldByName(word); ok && !slices.Contains([]string{"", "-", ",inline"}, f.Tag.Get("yaml")) {
			return "`" + f.Tag.Get("yaml") + "`"
		}
		return word
	})
}

func readComments(t *testing.T) map[string]string {
	comments := map[string]string{}
	note := func(name string, doc *ast.CommentGroup) {
		comments[name] = strings.Join(strings.Fields(doc.Text()), " ")
	}
	paths, _ := filepath.Glob("*.go")
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		var doc *ast.CommentGroup
		var owner string
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.GenDecl:
				doc = node.Doc
			case *ast.TypeSpec:
				owner = node.Name.Name
				note(owner, cmp.Or(node.Doc, doc))
			case *ast.Field:
				if node.Tag != nil && len(node.Names) > 0 {
					note(owner+"."+node.Names[0].Name, cmp.Or(node.Doc, node.Comment))
				}
			}
			return true
		})
	}
	return comments
}
