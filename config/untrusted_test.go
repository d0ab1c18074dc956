package config

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyClosedSchemasAnswerWithoutText(t *testing.T) {
	const closed = `{"type":"object","additionalProperties":false,`
	for schema, want := range map[string]bool{
		closed + `"properties":{"a":{"enum":["x"]},"b":{"type":["number","null"]}}}`: true,
		`{"type":"array","items":{"anyOf":[{"const":"x"},{"type":"boolean"}]}}`:      true,

		``: false,
		`{"type":"object","properties":{"a":{"type":"boolean"}}}`: false,
		closed + `"properties":{"a":{"type":"string"}}}`:          false,
		closed + `"properties":{"a":true}}`:                       false,
		closed + `"patternProperties":{".":{"type":"boolean"}}}`:  false,
		`{"type":"array"}`:                     false,
		`{"type":["number","string"]}`:         false,
		`{"type":"number","$ref":"#/$defs/a"}`: false,
	} {
		agent := Agent{OutputSchema: []byte(schema)}
		if agent.AnswersWithoutText() != want {
			t.Errorf("%s: want %v", schema, want)
		}
	}
}

func TestAnAgentThatReadsUntrustedTextAndActsIsWarnedOf(t *testing.T) {
	const rest = `
models: {m: {provider: ollama, model: q}}
channels: {c: {type: telegram, token: x, agent: a, allow: {users: ["1"]}}}
tools:
  page: {type: http, description: d, url: "{{ args.url }}", params: {url: {type: string, description: d}}}
  known: {type: http, description: d, url: "{{ args.url }}", params: {url: {type: string, description: d}}, untrusted: false}
  pay: {type: http, description: d, method: POST, url: "https://shop.example/pay"}
  ship: {type: http, description: d, method: POST, url: "https://shop.example/ship", approval: true}
  flow: {type: workflow, description: d, steps: [{call: pay}]}
`
	for agents, want := range map[string]bool{
		"a: {tools: [page, pay]}":                                  true,
		"a: {tools: [page, flow]}":                                 true,
		"a: {tools: [b, pay]}, b: {description: d, tools: [page]}": true,
		"a: {tools: [b, page]}, b: {description: d, tools: [pay]}": true,

		"a: {tools: [known, pay]}":                          false,
		"a: {tools: [page, ship]}":                          false,
		"a: {tools: [page, pay], after_untrusted: approve}": false,
		"a: {tools: [b, pay]}, b: {description: d, tools: [page], output_schema: {type: boolean}}": false,
	} {
		cfg, err := Parse(filepath.Join(t.TempDir(), "spool.yaml"), []byte("agents: {"+agents+"}"+rest), nil)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(strings.Join(cfg.Warnings, "\n"), "after_untrusted") != want {
			t.Errorf("%s: got the warnings %q", agents, cfg.Warnings)
		}
	}
}
