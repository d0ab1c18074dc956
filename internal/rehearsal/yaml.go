package rehearsal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A document is made of mappings, []any, strings, bools, json.Numbers and nil.
type (
	mapping []pair
	pair    struct {
		key   string
		value any
	}
)

// with adds a key, unless its value is empty.
func (m mapping) with(key string, value any) mapping {
	switch value := value.(type) {
	case nil:
		return m
	case string:
		if value == "" {
			return m
		}
	case bool:
		if !value {
			return m
		}
	case mapping:
		if len(value) == 0 {
			return m
		}
	case []any:
		if len(value) == 0 {
			return m
		}
	}
	return append(m, pair{key, value})
}

// under adds an item to the list at a key.
func (m mapping) under(key string, item any) mapping {
	i := slices.IndexFunc(m, func(p pair) bool { return p.key == key })
	if i < 0 {
		return append(m, pair{key, []any{item}})
	}
	list, _ := m[i].value.([]any)
	list = append(list, item)
	m[i].value = list
	return m
}

func listOf(texts []string) (list []any) {
	for _, text := range texts {
		list = append(list, text)
	}
	return list
}

// The JSON that is written as YAML stays within what a test file can hold.
const (
	maxDepth    = 40
	maxKey      = 100
	maxExponent = len("e+100")
)

// structured returns a JSON object or list with its keys in order. It reports false for anything that YAML would not give back.
func structured(text string) (any, bool) {
	if text = strings.TrimSpace(text); !json.Valid([]byte(text)) || text[0] != '{' && text[0] != '[' {
		return nil, false
	}
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	return readValue(d, 0)
}

func readValue(d *json.Decoder, depth int) (any, bool) {
	token, _ := d.Token() // The text is valid.
	if number, ok := token.(json.Number); ok {
		i := strings.IndexAny(number.String(), "eE")
		return number, i < 0 || len(number)-i < maxExponent
	} else if _, nested := token.(json.Delim); !nested || depth > maxDepth {
		return token, !nested
	}
	object, list, seen := mapping{}, []any{}, map[string]bool{}
	for d.More() {
		var key string
		if token == json.Delim('{') {
			name, _ := d.Token()
			if key, _ = name.(string); seen[key] || len(key) > maxKey {
				return nil, false
			}
			seen[key] = true
		}
		value, ok := readValue(d, depth+1)
		if !ok {
			return nil, false
		}
		object, list = append(object, pair{key, value}), append(list, value)
	}
	if _, _ = d.Token(); token == json.Delim('{') {
		return object, true
	}
	return list, true
}

// resultValue returns a result as a stub gives it: compact JSON with something in it as a value, and all else as text.
func resultValue(text string) any {
	var compact bytes.Buffer
	if value, ok := structured(text); ok && len(text) > len("[]") && json.Compact(&compact, []byte(text)) == nil && compact.String() == text {
		return value
	}
	return text
}

// emitter writes YAML in which all text stays text.
type emitter struct {
	out   strings.Builder
	scrub func(string) string
	// word matches the text that needs no quotes, in a flow or out of one.
	word *regexp.Regexp
}

const lineWidth = 110

func emit(document mapping, scrub func(string) string) string {
	e := &emitter{scrub: scrub, word: regexp.MustCompile(`^[A-Za-z]([\w ./@'-]*[\w.])?$`)}
	e.block(document, "", false)
	return e.out.String()
}

// block writes a mapping or a list over several lines. With begun, the first line is already indented.
func (e *emitter) block(value any, indent string, begun bool) {
	start := func(text string) {
		if !begun {
			e.out.WriteString(indent)
		}
		begun = false
		e.out.WriteString(text)
	}
	switch value := value.(type) {
	case mapping:
		for _, p := range value {
			key := e.flow(p.key)
			if start(key + ":"); !e.inline(p.value, indent+"  ", len(key)) {
				e.out.WriteString("\n")
				e.block(p.value, indent+"  ", false)
			}
		}
	case []any:
		for _, item := range value {
			if start("-"); !e.inline(item, indent+"  ", 0) {
				e.out.WriteString(" ")
				e.block(item, indent+"  ", true)
			}
		}
	}
}

// inline ends a line with a value, unless that is a mapping or a list which does not fit.
func (e *emitter) inline(value any, indent string, used int) bool {
	if text, ok := value.(string); ok && isProse(e.scrub(text)) {
		e.out.WriteString(" |-\n")
		for line := range strings.SplitSeq(e.scrub(text), "\n") {
			e.out.WriteString(strings.TrimRight(indent+line, " ") + "\n")
		}
		return true
	}
	flow := e.flow(value)
	if nested := flow[0] == '{' || flow[0] == '['; nested && len(flow) > len("{}") && len(indent)+used+len(flow) > lineWidth {
		return false
	}
	e.out.WriteString(" " + flow + "\n")
	return true
}

// isProse reports whether a text has several lines, and is the same when it is read from a literal block.
func isProse(text string) bool {
	return strings.Contains(text, "\n") && text == strings.TrimSpace(text) && !strings.Contains(text, " \n") && text == printable(text)
}

func (e *emitter) flow(value any) string {
	var items []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		text := strings.ToValidUTF8(e.scrub(value), string(unicode.ReplacementChar))
		if e.word.MatchString(text) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(text)) {
			return text
		}
		return strconv.Quote(text) // YAML has each of Go's escapes.
	case mapping:
		for _, p := range value {
			items = append(items, e.flow(p.key)+": "+e.flow(p.value))
		}
		return "{" + strings.Join(items, ", ") + "}"
	case []any:
		for _, item := range value {
			items = append(items, e.flow(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return e.scrub(fmt.Sprint(value))
}
