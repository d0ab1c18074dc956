package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func withMCP(settings string) string {
	return "models: {main: {provider: ollama, model: qwen3}}\nagents: {assistant: {tools: [t]}}\n" +
		"tools: {t: {type: mcp, " + settings + "}}\nroles: {staff: ['terminal:1']}\n"
}

func TestMCPMistakes(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                "needs a command or a url",
		"command: [a], url: 'http://h'":   "not both",
		"command: []":                     "command needs a program",
		"command: npx -y server":          "write it as a list",
		"command: [a], auth: {bearer: b}": "auth is for a server with a url",
		"command: [a], env: {A=b: c}":     `is written "NAME: value"`,
		"url: 'http://h', env: {A: b}":    "env is for a server with a command",
		"url: h/mcp":                      "starts with http://",
		"url: 'http://h/{{ user.id }}'":   "takes no {{ expression }}",
		"url: 'http://h', auth: {oauth: {client_id: a, client_secret: b}}": "oauth needs a token_url",
		"url: 'http://h', auth: {bearer: a}, headers: {authorization: b}":  "say the same thing",
		"command: [a], include: []":                                        "include is empty",
		"command: [a], tools: {'delete_*': {approval: true}}":              "the name of one tool",
		"command: [a], tools: {x: {approvl: true}}":                        `did you mean "approval"`,
		"command: [a], tools: {x: {roles: [staf]}}":                        `unknown role "staf"`,
		"command: [a], tools: {x: {approval: {quorum: 2}}}":                "needs approvers",
		"command: [a], tools: {x: {read_only: true, idempotent: false}}":   "is idempotent as well",
		"command: [a], tools: {x: {bind: {a: '{{ args.b }}'}}}":            "cannot use args",
	} {
		_, err := Parse("spool.yaml", []byte(withMCP(settings)), nil)
		if err == nil || !strings.HasPrefix(err.Error(), "spool.yaml:3:") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want only: %s", settings, err, want)
		}
	}
}

func TestMCPMembersTakeTheEntrysRulesUnlessTheyHaveTheirOwn(t *testing.T) {
	c := mustParse(t, withMCP("command: [a], roles: [staff], approval: {timeout: 1m}, "+
		"tools: {free: {approval: false}, a/b: {approval: {timeout: 2m}}, quick: {timeout: 1s}}"), nil)
	equal(t, "free", c.ApprovalOf("t/free"), nil)
	equal(t, "a/b", c.ApprovalOf("t/a/b").Timeout, 2*time.Minute)
	equal(t, "quick", c.ApprovalOf("t/quick").Timeout, time.Minute)
	equal(t, "unlisted", c.ApprovalOf("t/unlisted").Timeout, time.Minute)
	free := c.Tools["t"].MCP.Tools["free"]
	equal(t, "roles and timeout", []any{free.Roles, free.Timeout}, []any{[]string{"staff"}, 30 * time.Second})
}

func TestMCPCredentialsAreKnownAndLeaveTheFingerprintAlone(t *testing.T) {
	load := func(dir, secret string) *Config {
		settings := "command: [a, 'postgres://u:S-1@h/db', --api-key, S-2, --token=S-3, --folder, /srv/notes], env: {DB_PASSWORD: S-4, FILE: /srv/notes}"
		c, err := Parse(filepath.Join(dir, "spool.yaml"), []byte(withMCP(strings.ReplaceAll(settings, "S-", secret))), nil)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	a, b := load("one", "first-secret"), load("two", "other-secret")
	equal(t, "scrubbed", a.Scrub("first-secret1 first-secret2 first-secret3 first-secret4 /srv/notes"), strings.Repeat("[redacted] ", 4)+"/srv/notes")
	equal(t, "fingerprint", a.Tools["t"].Fingerprint, b.Tools["t"].Fingerprint)
	equal(t, "hash", a.Hash, b.Hash)
	equal(t, "dir", a.Tools["t"].MCP.Dir, "one")
}
