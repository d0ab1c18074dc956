package config

import (
	"fmt"
	"strings"
	"testing"
)

func workspaceTool(settings string) string {
	return base + "tools: {w: {type: workspace, " + settings + "}}\n"
}

func TestWorkspaceToolMistakes(t *testing.T) {
	for settings, want := range map[string]string{
		"quota: {files: 0}":                           "files must be more than zero",
		"quota: {size_mb: 1e14}":                      "size_mb must be between",
		"retry: 3":                                    "a workspace takes no retry",
		"commands: {env: {A=B: c}}":                   "a variable's name is",
		"commands: {mounts: [/a/..]}":                 "a mount is a file or a folder other than /",
		"commands: {memory_mb: 1}":                    "memory_mb must be between 16 and",
		"commands: {approval: {approvers: [nobody]}}": `unknown role "nobody"`,
	} {
		if _, err := Parse("spool.yaml", []byte(workspaceTool(settings)), nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngot %v\nwant %s", settings, err, want)
		}
	}
}

func TestWorkspaceApprovals(t *testing.T) {
	for settings, want := range map[string]string{
		"commands: true":                                      "",
		"commands: true, approval: true":                      "change 45m0s, execute 45m0s",
		"commands: {approval: true}":                          "execute 45m0s",
		"commands: {approval: {timeout: 1m}}, approval: true": "change 45m0s, execute 1m0s",
	} {
		c := mustParse(t, workspaceTool(settings), nil)
		var got []string
		for _, member := range []string{"read", "change", "execute", "processes"} {
			if rule := c.ApprovalOf("w/" + member); rule != nil {
				got = append(got, fmt.Sprint(member, " ", rule.Timeout))
			}
		}
		equal(t, settings, strings.Join(got, ", "), want)
	}
}

func TestWorkspaceVariablesAreScrubbed(t *testing.T) {
	c := mustParse(t, workspaceTool("commands: {env: {GH_TOKEN: written-in-place, MODE: production}}"), nil)
	equal(t, "scrubbed", c.Scrub("written-in-place production"), "[redacted] production")
}
