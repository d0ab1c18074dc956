package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/chat"
)

// teamSettings are those of a platform that calls the listener, and whose ids hold colons.
type teamSettings = struct {
	Tenant   string `yaml:"tenant,omitempty" help:"The tenant's number."`
	Password Secret `yaml:"password"`
	Port     int    `yaml:"port" min:"1"`
}

func typesWithTeam() Types {
	types := StandardTypes()
	types.Channels = append(types.Channels, ChannelType{
		Name:      "team",
		Settings:  func() any { return &teamSettings{Port: 443} },
		Variables: []Variable{{"tenant", "TEAM_TENANT"}},
		IsID:      regexp.MustCompile(`^(\d+:)?[\w%]+(@\w+)?$`).MatchString,
		HasTools:  true,
		Check: func(c *Checker, ch *Channel) {
			settings := ch.Settings.(*teamSettings)
			c.Need(&settings.Tenant, "tenant is missing")
			if strings.Trim(settings.Tenant, "0123456789") != "" {
				c.Fail(&settings.Tenant, "tenant is a number")
			}
			ch.Webhook = true
		},
	})
	return types
}

const teamConfig = `http: {listen: "127.0.0.1:0"}
models: {m: {provider: ollama}}
agents: {a: {model: m}}
channels:
  t: {type: team, allow: {users: ["29:ann", "t:29:bob"]}, KEYS}
  g: {type: telegram, token: "1:x", allow: {users: [1]}}
`

func parseTeam(keys, more string) (*Config, error) {
	return typesWithTeam().Parse("c", []byte(strings.Replace(teamConfig, "KEYS", keys, 1)+more), nil)
}

func TestAddedTypeHasItsSettings(t *testing.T) {
	cfg, err := parseTeam("tenant: 7, password: open-sesame", `roles: {admin: ["t:29:ann"]}`+"\npublic_url: https://example.org")
	if err != nil {
		t.Fatal(err)
	}
	ch := cfg.Channels["t"]
	settings := ch.Settings.(*teamSettings)
	equal(t, "settings", []any{settings.Tenant, settings.Port}, []any{"7", 443})
	equal(t, "scrubbed", cfg.Scrub("open-sesame"), redacted)
	equal(t, "webhook", ch.WebhookURL, "https://example.org/webhooks/t")
	equal(t, "users", ch.Allow.Users, []string{"29:ann", "29:bob"})
	equal(t, "roles", cfg.Roles.Of(chat.Sender{Channel: "t", ID: "29:ann"}.Keys()), []string{Admin})
	builtins := cfg.Builtins(cfg.Agents["a"])
	equal(t, "last built-in tool", builtins[len(builtins)-1].Name, "team_action")
}

func TestAddedTypeReportsMistakesInPlace(t *testing.T) {
	for keys, want := range map[string]string{
		"port: 1":                 "c:5:3: tenant is missing",
		"tenant: x":               "c:5:67: tenant is a number",
		"tenant: 1, port: 0":      "port must be more than zero",
		"tenant: 1, prot: 1":      `unknown key "prot" (did you mean "port"?)`,
		"tenant: 1, bot_token: x": `"bot_token" is a key of the type slack, not of team`,
	} {
		if _, err := parseTeam(keys, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", keys, err, want)
		}
	}
}

func TestChatReferences(t *testing.T) {
	for written, want := range map[string]chat.Address{
		"t:19:abc@thread":       {Channel: "t", Chat: "19:abc@thread"},
		"t:19%3Aabc@thread":     {Channel: "t", Chat: "19:abc@thread"},
		"t:19%3Aabc@thread:4:2": {Channel: "t", Chat: "19:abc@thread", Thread: "4:2"},
		"t:bob@home:<1:2>":      {Channel: "t", Chat: "bob@home", Thread: "<1:2>"},
		"t:a%b@home":            {Channel: "t", Chat: "a%b@home"},
		"g:-100:19":             {Channel: "g", Chat: "-100", Thread: "19"},
		"g:19:abc":              {},
		"t:not an id":           {},
	} {
		cfg, err := parseTeam("tenant: 1", `alerts: {to: "`+written+`"}`)
		if (err != nil) != (want == chat.Address{}) {
			t.Errorf("%s: %v", written, err)
		} else if err == nil {
			equal(t, written, chat.ParseAddress(cfg.Alerts.To), want)
			equal(t, written, cfg.Alerts.To, string(want.ThreadID()))
		}
	}
}

func TestAddedTypeComesFromTheEnvironment(t *testing.T) {
	variables := map[string]string{"TEAM_TENANT": "7", "SPOOL_LISTEN": "127.0.0.1:0", "SPOOL_ALLOW_USERS": "29:ann"}
	cfg, err := typesWithTeam().FromEnv(func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "tenant", cfg.Channels["team"].Settings.(*teamSettings).Tenant, "7")
}

func TestAddedTypeTakesMadeUpValuesInTests(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spool.yaml")
	if err := os.WriteFile(path, []byte(strings.Replace(teamConfig, "KEYS", `tenant: "${UNSET_TENANT}"`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := typesWithTeam().Stage(path, nil); err != nil {
		t.Error(err)
	}
	if _, err := typesWithTeam().Stage(path, map[string]string{"UNSET_TENANT": "x"}); err == nil {
		t.Error("a value that was given is not checked")
	}
}

func TestEditorKnowsAddedTypes(t *testing.T) {
	types := typesWithTeam()
	settings := func() any { return &teamSettings{} }
	types.Tools = append(types.Tools, ToolType{Name: "page", Settings: settings})
	types.Protocols = append(types.Protocols, ProtocolType{Name: "own", Providers: []Provider{{Name: "acme"}}, Settings: settings})
	judge := newEditor(t, types)
	for text, valid := range map[string]bool{
		`channels: {c: {type: team, tenant: a}}`:     true,
		`channels: {c: {type: team, port: many}}`:    false,
		`channels: {c: {type: slack, tenant: a}}`:    false,
		`tools: {t: {type: page, port: 1}}`:          true,
		`tools: {t: {type: page, params: {}}}`:       false,
		`models: {m: {provider: acme, port: 1}}`:     true,
		`models: {m: {provider: openai, port: 1}}`:   false,
		`models: {m: {provider: openai, model: gp}}`: true,
	} {
		if err := judge(text); (err == nil) != valid {
			t.Errorf("%s: want valid: %v, got %v", text, valid, err)
		}
	}
	if schema, _ := types.Schema(); !strings.Contains(string(schema), "The tenant's number.") {
		t.Error("the schema lacks a key's help")
	}
}

func TestBadTypesAreRefused(t *testing.T) {
	type clashing = struct {
		Agent string `yaml:"agent"`
	}
	type untyped = struct {
		Extra map[string]any `yaml:"extra"`
	}
	for want, added := range map[string]ChannelType{
		"same name":           {Name: "slack"},
		"lower-case":          {Name: "My Chat"},
		"pointer to a struct": {Name: "x", Settings: func() any { return clashing{} }},
		`the key "agent"`:     {Name: "x", Settings: func() any { return &clashing{} }},
		"the Go type":         {Name: "x", Settings: func() any { return &untyped{} }},
	} {
		types := StandardTypes()
		types.Channels = append(types.Channels, added)
		if _, err := types.Parse("c", []byte("agents: {a: {}}"), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
