package config

import (
	"encoding/json"
	"strings"
	"testing"
)

// withVerified has the side effect pay with further settings, tools for it to call, and more entries.
func withVerified(settings string, more ...string) string {
	return "models: {main: {provider: ollama, model: qwen3}}\nagents: {assistant: {tools: [pay]}}\ntools:\n" +
		"  pay: {type: http, description: d, method: POST, url: 'http://h', params: {order: string}, " + settings + "}\n" +
		"  find: {type: http, description: d, url: 'http://h', params: {id: string}}\n" + strings.Join(more, "\n")
}

const findOrder = "call: find, args: {id: '{{ args.order }}'}"

func TestVerifyMistakes(t *testing.T) {
	const verify = "verify: {call: find, args: {id: a}, done: result.ok}"
	for _, c := range []struct{ text, want string }{
		{withVerified("verify: {done: result.ok}"), "verify needs call"},
		{withVerified("verify: {" + findOrder + "}"), "verify needs done"},
		{withVerified("verify: {" + findOrder + ", done: user.name}"), "done must be true or false"},
		{withVerified("verify: {call: fnd, done: result.ok}"), `unknown tool "fnd" (did you mean "find"?)`},
		{withVerified("verify: {call: find, done: result.ok}"), `4:108: find needs the argument "id"`},
		{withVerified("verify: {call: find, args: {idd: a}, done: result.ok}"), `unknown parameter "idd"`},
		{withVerified("verify: {call: find, args: {id: '{{ args.ordr }}'}, done: result.ok}"), `unknown argument "ordr"`},
		{withVerified("verify: {call: find, args: {id: '{{ result }}'}, done: result.ok}"), "unknown name result"},
		{withVerified("verify: {call: pay, args: {order: a}, done: result.ok}"), `"pay" may have a side effect`},
		{withVerified("verify: {call: ask, done: result.ok}", "  ask: {type: http, description: d, url: 'http://h', approval: true}"), "needs approval"},
		{withVerified("verify: {call: m/find, done: result.ok}", "  m: {type: mcp, url: 'http://h'}"), "give it read_only: true"},
		{withVerified("", "  get: {type: http, description: d, url: 'http://h', "+verify+"}"), "nothing to verify"},
		{withVerified("", "  m: {type: mcp, url: 'http://h', tools: {get: {read_only: true, "+verify+"}}}"), "nothing to verify"},
		{withVerified("", "  m: {type: mcp, url: 'http://h', "+verify+"}"), "set it under tools"},
		{withVerified("", "  w: {type: workflow, description: d, steps: {value: 1}, "+verify+"}"), "a workflow is not verified"},
	} {
		_, err := Parse("spool.yaml", []byte(c.text), anyVar)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q, for\n%s", err, c.want, c.text)
		}
	}
}

func TestVerifyLeavesTheFingerprintAlone(t *testing.T) {
	plain := mustParse(t, withVerified(""), anyVar)
	verified := mustParse(t, withVerified("verify: {"+findOrder+", done: result.ok}"), anyVar)
	equal(t, "the fingerprint", verified.Tools["pay"].Fingerprint, plain.Tools["pay"].Fingerprint)
}

func TestVerifyTellsOnlyWhatTheResultSays(t *testing.T) {
	const done, notDone, cannotTell = "done", "not done", "cannot tell"
	for _, c := range []struct{ condition, result, want string }{
		{"result.ok", `{"ok":true}`, done},
		{"result.ok", `{"ok":false}`, notDone},
		{"result.ok", `{"ok":"true"}`, cannotTell},
		{"result.ok", `{}`, cannotTell},
		{"result.ok ?? false", `{}`, notDone},
		{"result.order == args.order", `{"order":"17"}`, done},
		{"result.order == args.order", `{}`, cannotTell},
		{`result.state != "open"`, `{}`, cannotTell},
		{`result.refund.state == "paid"`, `{"refund":{}}`, cannotTell},
		{"result.refund != nil", `{}`, notDone},
		{`result.refund?.state == "paid"`, `{}`, notDone},
		{`result.refund != nil && result.refund.state == "paid"`, `{"refund":null}`, notDone},
		{"len(result.refunds) > 0", `{"refunds":[]}`, notDone},
		{"len(result) > 0", `[1]`, done},
	} {
		cfg := mustParse(t, withVerified("verify: {"+findOrder+", done: '"+c.condition+"'}"), anyVar)
		var result any
		if err := json.Unmarshal([]byte(c.result), &result); err != nil {
			t.Fatal(err)
		}
		holds, err := cfg.Tools["pay"].Verify.Holds(Vars{Args: map[string]any{"order": "17"}}, result)
		got := map[bool]string{true: done, false: notDone}[holds]
		if err != nil {
			got = cannotTell
		}
		equal(t, c.condition+" of "+c.result, got, c.want)
	}
}
