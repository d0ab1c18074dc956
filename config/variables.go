package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

var variableForm = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// cutVariable reads the ${NAME}, ${NAME:-default} or $${ that text starts with,
// and returns its value and its length. The length is zero if there is none.
func cutVariable(text string, env func(string) (string, bool)) (value string, length int, err error) {
	switch {
	case strings.HasPrefix(text, "$${"):
		return "${", 3, nil
	case !strings.HasPrefix(text, "${"), strings.HasPrefix(text, "${{"): // a price, as in ${{ output.total }}
		return "", 0, nil
	}
	parts := variableForm.FindStringSubmatch(text)
	if parts == nil || strings.Contains(parts[2], "${") {
		return "", len(text), errors.New("a variable is written ${NAME} or ${NAME:-default}; for the text ${ write $${")
	}
	value, set := env(parts[1])
	if fallback, has := strings.CutPrefix(parts[2], ":-"); has && value == "" {
		value = fallback
	} else if !set {
		err = fmt.Errorf("the variable %s is not set", parts[1])
	}
	return value, len(parts[0]), err
}

// expand replaces the variables in text. It never looks into their values.
func expand(text string, env func(string) (string, bool)) (string, []error) {
	var out strings.Builder
	var failures []error
	for text != "" {
		value, length, err := cutVariable(text, env)
		if length == 0 {
			value, length = text[:1], 1
		}
		if err != nil {
			failures = append(failures, err)
		}
		if out.WriteString(value); out.Len() > maxFileBytes {
			return "", append(failures, fmt.Errorf("with its variables expanded, the value is larger than %d MiB", maxFileBytes>>20))
		}
		text = text[length:]
	}
	return out.String(), failures
}

// fits reports whether a document stays within its limit once its variables are expanded. It expands none, so that
// a file which names a large variable many times costs neither time nor memory.
func (l *loader) fits(root *yaml.Node) bool {
	size := 0
	var walk func(*yaml.Node) bool
	walk = func(node *yaml.Node) bool {
		if size += expandedSize(node.Value, l.env); size > maxTextBytes {
			l.reject(node, tooLargeExpanded, maxTextBytes>>20)
			return false
		}
		for _, child := range node.Content {
			if !walk(child) {
				return false
			}
		}
		return true
	}
	return walk(root)
}

const tooLargeExpanded = "with its variables expanded, the file is larger than %d MiB"

func expandedSize(text string, env func(string) (string, bool)) (size int) {
	for text != "" && size <= maxTextBytes {
		value, length, _ := cutVariable(text, env)
		if length == 0 {
			value, length = text[:1], 1
		}
		size, text = size+len(value), text[length:]
	}
	return size
}

// expand replaces the variables in a node's text, and reports those that it cannot.
func (l *loader) expand(node *yaml.Node, text string) string {
	text, failures := expand(text, l.lookup)
	for _, err := range failures {
		l.reject(node, "%v", err)
	}
	return text
}

// lookup reads a variable, and remembers the credential in it.
func (l *loader) lookup(name string) (string, bool) {
	value, set := l.env(name)
	if credentialName.MatchString(name) {
		l.secrets.add(value)
	}
	l.secrets.addURL(value)
	return value, set
}
