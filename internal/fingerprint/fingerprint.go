// Package fingerprint tells whether settings have changed.
package fingerprint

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

// Of returns a hash that is equal for equal settings. Unlike a config's Hash it covers secrets and local paths, so it is never shown or stored.
func Of(settings any) string {
	sum := sha256.New()
	write(sum, reflect.ValueOf(settings))
	return hex.EncodeToString(sum.Sum(nil))
}

func write(w io.Writer, v reflect.Value) {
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
	writeElements(w, v)
	_, _ = io.WriteString(w, ")")
}

func writeElements(w io.Writer, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		write(w, v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				write(w, value)
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			write(w, v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			write(w, key)
			write(w, v.MapIndex(key))
		}
	default:
		_, _ = fmt.Fprintf(w, "%#v", v)
	}
}
