// Package variable expands the ${NAME} references in a config's values.
package variable

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// maxExpandedBytes bounds one value once its variables are expanded.
const maxExpandedBytes = 1 << 20

// CredentialName matches the name of a variable, header or parameter that probably holds a credential.
var CredentialName = regexp.MustCompile(
	`(?i)(key|token|secret|pass(word|wd|phrase)?|credentials?|authorization|cookie|webhook)([^a-z]|$)|(^|[_-])(auth|pat|dsn)$|_pwd$`)

// Form matches the variable that a text starts with. Its groups are the name, and ":-" with the default.
var Form = regexp.MustCompile(`^\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// Cut reads the ${NAME}, ${NAME:-default} or $${ that text starts with,
// and returns its value and its length. The length is zero if there is none.
func Cut(text string, env func(string) (string, bool)) (value string, length int, err error) {
	switch {
	case strings.HasPrefix(text, "$${"):
		return "${", 3, nil
	case !strings.HasPrefix(text, "${"), strings.HasPrefix(text, "${{"): // a price, as in ${{ output.total }}
		return "", 0, nil
	}
	parts := Form.FindStringSubmatch(text)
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

// Expand replaces the variables in text. It never looks into their values.
func Expand(text string, env func(string) (string, bool)) (string, []error) {
	var out strings.Builder
	var failures []error
	for text != "" {
		value, length, err := Cut(text, env)
		if length == 0 {
			value, length = text[:1], 1
		}
		if err != nil {
			failures = append(failures, err)
		}
		out.WriteString(value)
		if out.Len() > maxExpandedBytes {
			return "", append(failures, fmt.Errorf("with its variables expanded, the value is larger than %d MiB", maxExpandedBytes>>20))
		}
		text = text[length:]
	}
	return out.String(), failures
}
