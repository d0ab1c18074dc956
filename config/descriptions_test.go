package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var updateSchema = flag.Bool("schema.update", false, "writes descriptions.json")

func TestEditorSchemaIsCurrent(t *testing.T) {
	comments, used := readComments(t), map[string]string{}
	_, err := StandardTypes().schema(func(owner reflect.Type, field string) string {
		text := comments.comment(owner, owner.Name())
		if f, isField := owner.FieldByName(field); isField {
			text = comments.describe(owner, f)
			if text == "" {
				t.Errorf("%s.%s needs a comment, which describes its key in the schema", owner.Name(), field)
			}
		}
		used[descriptionKey(owner, field)] = text
		return text
	})
	if err != nil {
		t.Fatal(err)
	}
	want, err := json.MarshalIndent(used, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	if *updateSchema {
		if err := os.WriteFile("descriptions.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(descriptions, want) {
		t.Error("the config's types or their comments have changed: run go generate ./cmd/spool")
	}
}

// commentIndex holds the comments of types, and of fields as Type.Field.
type commentIndex map[string]string

// describe returns a field's comment, or else one that names it above an earlier field, or else that of its type.
func (w commentIndex) describe(owner reflect.Type, f reflect.StructField) string {
	for i := f.Index[0]; i >= 0; i-- {
		name := owner.Name() + "." + owner.Field(i).Name
		if text := w[name]; text != "" && (i == f.Index[0] || slices.Contains(goName.FindAllString(text, -1), f.Name)) {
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
func (w commentIndex) comment(owner reflect.Type, name string) string {
	return mention.ReplaceAllStringFunc(w[name], func(word string) string {
		if owner.Kind() != reflect.Struct || word == name {
			return word
		}
		if f, ok := owner.FieldByName(word); ok && !slices.Contains([]string{"", "-"}, f.Tag.Get("yaml")) {
			return "`" + f.Tag.Get("yaml") + "`"
		}
		return word
	})
}

func readComments(t *testing.T) commentIndex {
	comments := commentIndex{}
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
