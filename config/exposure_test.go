package config

import (
	"regexp"
	"strings"
	"testing"
)

func TestOpenSideEffectsAreJudgedForEachMember(t *testing.T) {
	const mcp, flow = "t: {type: mcp, url: 'http://h', ", "t: {type: workflow, description: d, steps: "
	for tools, want := range map[string]string{
		"t: {type: workspace, commands: true}":                 "t/change t/execute",
		"t: {type: workspace, commands: {approval: true}}":     "t/change",
		"t: {type: workspace, commands: true, approval: true}": "",
		"t: {type: workspace, roles: [r]}":                     "",
		flow + "{call: w/read}}, w: {type: workspace}":         "",
		flow + "{call: w/change}}, w: {type: workspace}":       "w/change",

		mcp + "tools: {put: {approval: true}}}":                                          "t",
		mcp + "include: [get_*, put], tools: {put: {approval: true}}}":                   "t",
		mcp + "include: [get, put], tools: {put: {approval: true}}}":                     "t/get",
		mcp + "include: [get, put], tools: {get: {read_only: true}, put: {roles: [r]}}}": "",
		mcp + "approval: true, tools: {get: {approval: false, read_only: true}}}":        "",
		mcp + "approval: true, tools: {put: {approval: false}}}":                         "t/put",
		mcp + "roles: [r], tools: {put: {roles: [all]}}}":                                "t/put",

		flow + "{call: s/get}}, s: {type: mcp, url: 'http://h', tools: {get: {read_only: true}}}": "",
		flow + "{call: s/put}}, s: {type: mcp, url: 'http://h'}":                                  "s/put",
	} {
		text := "models: {m: {provider: ollama, model: q}}\nagents: {a: {tools: [t]}}\nroles: {r: ['c:1'], all: ['c:*']}\n" +
			"channels: {c: {type: telegram, token: t, allow: {users: '*'}}}\ntools: {" + tools + "}"
		var got []string
		for _, found := range regexp.MustCompile(`side effect of "(.*)"`).FindAllStringSubmatch(strings.Join(mustParse(t, text, nil).Warnings, "\n"), -1) {
			got = append(got, found[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\ngot  %q\nwant %q", tools, got, want)
		}
	}
}
