package app

import (
	"crypto/sha256"
	"encoding"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"
)

// fingerprint is the same for settings that are. Unlike a config's Hash it covers secrets and local paths, so it is never shown or stored.
func fingerprint(settings any) string {
	sum := sha256.New()
	spell(sum, reflect.ValueOf(settings))
	return hex.EncodeToString(sum.Sum(nil))
}

func spell(w io.Writer, v reflect.Value) {
	if !v.IsValid() || v.IsZero() {
		_, _ = io.WriteString(w, "-")
		return
	}
	var text any
	switch value := v.Interface().(type) {
	case interface{ Reveal() string }: // a secret, or a template that may hold one
		text = value.Reveal()
	case *time.Location, []byte:
		text = value
	case json.Marshaler:
		text, _ = value.MarshalJSON() // Valid settings have a form.
	case encoding.TextMarshaler:
		text, _ = value.MarshalText()
	}
	if text != nil {
		_, _ = fmt.Fprintf(w, "%q", text)
		return
	}
	_, _ = io.WriteString(w, "(")
	spellParts(w, v)
	_, _ = io.WriteString(w, ")")
}

func spellParts(w io.Writer, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		spell(w, v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				spell(w, value)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			spell(w, v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			spell(w, key)
			spell(w, v.MapIndex(key))
		}
	default:
		_, _ = fmt.Fprintf(w, "%#v", v)
	}
}
