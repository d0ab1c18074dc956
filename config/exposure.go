package config

import "strings"

// unguarded returns the side effects behind a call, which names an entry or "entry/member",
// that need no approval and whose roles are open. Of an entry's several tools, each is judged
// by its own rules. The entry's name stands for those that only its server can list.
func (c *Config) unguarded(call string, open func(roles []string) bool) (exposed []string) {
	name, key, _ := strings.Cut(call, "/")
	t := c.Tools[name]
	if t == nil || t.ReadOnly {
		return nil
	}
	members := t.members()
	if key != "" {
		members = []ToolMember{t.member(key)}
	}
	for _, member := range members {
		if !member.ReadOnly && member.Approval == nil && open(member.Roles) && !t.leavesOut(member.Key) {
			exposed = append(exposed, strings.TrimSuffix(name+"/"+member.Key, "/"))
		}
	}
	return exposed
}
