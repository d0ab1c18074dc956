package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestVariablesCannotBlowAFileUp(t *testing.T) {
	env := vars("BIG=" + strings.Repeat("x", maxFileBytes))
	agents := func(n int, key string) []byte {
		text := "models: {m: {provider: ollama, model: x}}\nagents:\n"
		for i := range n {
			text += fmt.Sprintf("  a%d: {%s: '${BIG}'}\n", i, key)
		}
		return []byte(text)
	}
	for _, key := range []string{"instructions", "prompt"} { // plain text, and a template
		if _, err := Parse("spool.yaml", agents(15, key), env); err != nil {
			t.Errorf("%s within the limit: %v", key, err)
		}
		_, err := Parse("spool.yaml", agents(40, key), env)
		equal(t, key, fmt.Sprint(err), fmt.Sprintf("spool.yaml:18:%d: with its variables expanded, the file is larger than 16 MiB", len(key)+11))
	}
}
