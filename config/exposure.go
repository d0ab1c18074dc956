package config

import (
	"slices"
	"strings"
)

// unguarded returns the side effects behind a call, which names an entry or "entry/member",
// that need no approval and whose roles are open. Of an entry's several tools, each is judged
// by its own rules. The entry's name stands for those that only its server can list.
func (c *Config) unguarded(call string, open func(roles []string) bool) (exposed []string) {
	name, member, _ := strings.Cut(call, "/")
	t := c.Tools[name]
	if t == nil || t.ReadOnly {
		return nil
	}
	members := []string{member}
	switch {
	case t.Workspace != nil:
		members = slices.DeleteFunc(t.Workspace.effects(), func(each string) bool { return member != "" && each != member })
	case t.MCP != nil && member == "":
		members = t.MCP.knownMembers()
	}
	for _, member := range members {
		roles, rule := t.Roles, strings.TrimSuffix(name+"/"+member, "/")
		if t.MCP != nil && t.MCP.Tools[member] != nil {
			settings := t.MCP.Tools[member]
			if roles = settings.Roles; settings.ReadOnly != nil && *settings.ReadOnly {
				continue
			}
		}
		if open(roles) && c.ApprovalOf(rule) == nil {
			exposed = append(exposed, rule)
		}
	}
	return exposed
}

// effects returns the members that change something.
func (w *WorkspaceTool) effects() []string {
	if w.Commands == nil {
		return []string{"change"}
	}
	return []string{"change", "execute"}
}

// knownMembers returns the tools that the config names and takes, and "" if the server may offer others.
func (m *MCPTool) knownMembers() []string {
	isPattern := func(name string) bool { return strings.Contains(name, "*") }
	members := slices.DeleteFunc(slices.Concat(names(m.Tools), m.Include), func(name string) bool { return isPattern(name) || !m.Takes(name) })
	if len(m.Include) == 0 || slices.ContainsFunc(m.Include, isPattern) {
		members = append(members, "")
	}
	slices.Sort(members)
	return slices.Compact(members)
}
