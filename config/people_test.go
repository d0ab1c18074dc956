package config

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPeopleAreCountedOnce(t *testing.T) {
	const base = `
models: {main: {provider: ollama, model: m}}
agents: {a: {tools: [pay]}}
channels:
  one: {type: telegram, token: "1:first", allow: {users: [1, 2]}}
  two: {type: telegram, token: "2:second", allow: {users: [1, 2]}}
  club: {type: discord, token: third, allow: {users: [7]}}
`
	for _, c := range []struct{ approvers, people, want string }{
		{`"one:1", "two:2"`, ``, ""},
		{`"one:1", "two:1"`, ``, "add up to 1"},
		{`"one:1", "one:2"`, `dana: ["two:1", "two:2"]`, "add up to 1"},
		{`"one:1", "club:7"`, ``, `span the channels "club" and "one"`},
		{`"one:1", "one:2", "club:7"`, `dana: ["one:1", "club:7"]`, ""},
		{`"one:1", "one:2"`, `dana: ["one:1"], eve: ["two:1"]`, `under both "dana" and "eve"`},
		{`"one:1", "one:2"`, `dana: ["one:*"]`, "stands for many people"},
	} {
		text := base + `tools: {pay: {type: http, url: "http://h", description: Pay., approval: {quorum: 2, approvers: [` + c.approvers + "]}}}\npeople: {" + c.people + "}"
		cfg, err := Parse(filepath.Join(t.TempDir(), "spool.yaml"), []byte(text), nil)
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = strings.Join(cfg.Warnings, "\n")
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
