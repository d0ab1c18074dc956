package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const webToken = "token: a-token-of-enough-length"

// webConfig has the channel's settings on line 4, and more from line 5 on.
func webConfig(settings, more string) string {
	return "http: {listen: ':8080'}\nmodels: {main: {provider: ollama, model: qwen3}}\nagents: {a: {}, b: {}}\n" +
		"channels: {site: {type: web, " + settings + "}}\n" + more
}

func TestWebMistakes(t *testing.T) {
	const page = "agent: a, page: true, "
	for text, want := range map[string]string{
		strings.Replace(webConfig(page, ""), "http:", "x-http:", 1):                    "4:25: a web channel needs a listener",
		webConfig("agent: a", ""):                                                      "needs a token for programs, page: true for visitors, or both",
		webConfig(page+"token: short", ""):                                             "at least 16 characters",
		webConfig(page+"token: ''", ""):                                                "at least 16 characters",
		webConfig(webToken, ""):                                                        "needs an agent",
		webConfig(webToken+", agents: [a, c]", ""):                                     `unknown agent "c"`,
		webConfig(page+"roles: [staff]", ""):                                           `unknown role "staff"`,
		webConfig(page+"allowed_origins: ['*']", ""):                                   "is not an origin",
		webConfig(page+"allowed_origins: ['https://*.a.example']", ""):                 "is not an origin",
		webConfig(page+"allowed_origins: ['https://a.example/shop']", ""):              "is not an origin",
		webConfig(page+"allowed_origins: ['https://a.example;img']", ""):               "is not an origin",
		webConfig(page+"trusted_proxies: [proxy.example]", ""):                         "neither an IP address nor a network",
		webConfig(page+"each_visitor: {messages_per_minute: 0}", ""):                   "messages_per_minute",
		webConfig(page, "alerts: {to: 'site:ops'}"):                                    "has no chat to post to",
		webConfig(page+"roles: [staff]", "roles: {staff: ['site:*', bob]}"):            `5:27: "bob" needs the name of its channel`,
		webConfig("agent: a, "+webToken+"}, two: {type: web, agent: a, "+webToken, ""): `the channel "site" has the same token`,
	} {
		if _, err := Parse("spool.yaml", []byte(text), nil); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot %v\nwant one line with %s", text, err, want)
		}
	}
}

func TestWebTokenHasTheRolesOfItsChannelAlone(t *testing.T) {
	c := mustParse(t, webConfig(webToken+", agents: [b, a], roles: [finance, admin]", "roles: {staff: ['site:*'], finance: []}"), nil)
	if got := c.Roles.Of([]string{"site:" + WebCaller}); !slices.Equal(got, []string{"admin", "finance"}) {
		t.Errorf("the token has the roles %q", got)
	}
	if len(c.Warnings) != 1 || !strings.Contains(c.Warnings[0], "5:17") || !strings.Contains(c.Warnings[0], "gives nobody a role") {
		t.Errorf("the warnings are %q", c.Warnings)
	}
	if site := c.Channels["site"]; site.Agent != "b" || site.Web.Page {
		t.Errorf("the agent is %q, and the page is served: %v", site.Agent, site.Web.Page)
	}
}
