package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/catalog"
)

func TestCompletionFollowsTheModel(t *testing.T) {
	for line, want := range map[string]string{
		"ch":                      "chat check",
		"au":                      "audit",
		"threads ":                "list show export delete",
		"-c threads thr":          "threads",
		"threads list --":         "--help --config --terminal --json --user",
		"usage --json --every ":   "day month",
		"usage --every=m":         "--every=month",
		"usage --every =":         "day month",
		"usage --every = day --j": "--json",
		"completion ":             "bash zsh fish",
		"completion zsh ":         "",
		"chat --agent ":           "",
		"nonsense ":               "",
		"serve -c ":               ":files",
		"serve --config=sp":       ":files",
		"restore --replace ":      ":files",
		"backup - ":               "",
	} {
		var out strings.Builder
		Run(t.Context(), catalog.Builtin(), append([]string{completeCommand}, strings.Split(line, " ")...), nil, &out, &out)
		if got := strings.Join(strings.Fields(regexp.MustCompile(`\t.*`).ReplaceAllString(out.String(), "")), " "); got != want {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}
