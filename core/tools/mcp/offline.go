package mcp

import (
	"encoding/json"
	"fmt"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/model"
	"github.com/spool-bot/spool/core/tools"
)

// StatePrefix stands before an entry's name in the key under which [State] keeps its list of tools.
const StatePrefix = "mcp/"

// Listed reads the tools of a list that [State] has kept, as their server gave them, but for those that cannot be called.
func Listed(stored string) ([]model.Tool, error) {
	var kept listing
	if err := json.Unmarshal([]byte(stored), &kept); err != nil {
		return nil, fmt.Errorf("read an MCP server's stored tools: %w", err)
	}
	all := make([]model.Tool, 0, len(kept.Tools))
	for _, t := range kept.Tools {
		if t.Unusable == "" {
			all = append(all, model.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema})
		}
	}
	return all, nil
}

// Declare returns the tool that an entry would offer if its server listed this one. No
// server is behind it, so it has no Run: its calls are for a [tools.Interceptor].
func Declare(entry *config.Tool, t model.Tool) (*tools.Tool, error) {
	server := &Server{entry: entry, scrub: func(text string) string { return text }}
	tool, err := server.member(listed{Name: t.Name, Description: t.Description, Schema: t.Schema})
	if err == nil {
		tool.Run, tool.RunAsStep = nil, nil
	}
	return tool, err
}

// Bound returns the arguments of a call with those that the config binds. Name is the server's for the tool.
func Bound(entry *config.Tool, name string, call tools.Call) (map[string]any, error) {
	var m member
	if settings := entry.MCP.Tools[name]; settings != nil {
		m.bind = settings.Bind
	}
	return m.arguments(call)
}
