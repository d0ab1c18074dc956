package config

// ToolMember is one of the tools of an entry that gives several. The settings of such a type have the method
//
//	Members(entry *Tool) []ToolMember
//
// Its members bring their own descriptions and parameters, so the entry needs neither.
type ToolMember struct {
	// Key names it within the entry, as in a workflow's call of "entry/key".
	// The empty key stands for the entry as a whole, or for the members that the config does not name.
	Key string
	// Name is what a model is shown. It is empty if only a server can tell whether the member exists.
	Name string
	// Roles and Approval are the rules that hold for it, whether they are its own or the entry's.
	Roles    []string
	Approval *Approval
	// ReadOnly reports a member that has no side effect.
	ReadOnly bool
}

// toolSet is the settings of a type whose entry gives several tools.
type toolSet interface {
	// Members returns them, as far as they are known offline.
	Members(entry *Tool) []ToolMember
}

// serverSet is a set whose members only a server can list.
type serverSet interface {
	toolSet
	// listedByServer tells it from a set that merely filters its members.
	listedByServer()
	// Takes reports whether the entry would offer a member that the server listed.
	Takes(key string) bool
}

// asSet returns nil for an entry that is a single tool.
func (t *Tool) asSet() toolSet {
	if set, ok := t.Settings.(toolSet); ok {
		return set
	}
	set, _ := t.settings().(toolSet) // A Tool made without the loader has no Settings.
	return set
}

// hasServer reports whether only a server can list the entry's tools.
func (t *Tool) hasServer() bool {
	_, has := t.asSet().(serverSet)
	return has
}

// leavesOut reports whether the entry would not offer a member, even if its server listed it.
func (t *Tool) leavesOut(key string) bool {
	server, has := t.asSet().(serverSet)
	return has && key != "" && !server.Takes(key)
}

// members returns the entry's tools. A single tool is its entry's only member.
func (t *Tool) members() []ToolMember {
	if set := t.asSet(); set != nil {
		return set.Members(t)
	}
	return []ToolMember{t.newMember("", t.Name)}
}

// member returns the member of a key. One that the config does not know has the entry's rules.
func (t *Tool) member(key string) ToolMember {
	for _, member := range t.members() {
		if member.Key == key {
			return member
		}
	}
	return t.newMember(key, "")
}

// newMember returns a member that has the entry's rules.
func (t *Tool) newMember(key, name string) ToolMember {
	return ToolMember{Key: key, Name: name, Roles: t.Roles, Approval: t.Approval, ReadOnly: t.ReadOnly}
}

// offers returns the names of the tools that the entry gives, as far as they are known offline.
func (t *Tool) offers() (names []string) {
	for _, member := range t.members() {
		if member.Name != "" {
			names = append(names, member.Name)
		}
	}
	return names
}
