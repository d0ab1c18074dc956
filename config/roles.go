package config

import (
	"slices"
	"strings"
)

// Admin is the role that may stop and reset any thread.
const Admin = "admin"

// consoleTester, as a member, opens what a role opens to the console's operator, without making them an approver.
const consoleTester = ConsoleChannel + ":*"

// Roles maps a role's name to its members: people and groups as "channel:id",
// or everyone whom a channel admits as "channel:*".
type Roles map[string][]string

// Of returns the sorted roles of someone, given their own "channel:id" and those of their groups.
func (r Roles) Of(keys []string) []string {
	var held []string
	for role, members := range r {
		if listed(members, keys) {
			held = append(held, role)
		}
	}
	slices.Sort(held)
	return held
}

// Include reports whether a list of people, groups and role names includes someone, given as for [Roles.Of].
func (r Roles) Include(list, keys []string) bool {
	return listed(slices.DeleteFunc(r.members(list), func(member string) bool { return member == consoleTester }), keys)
}

func listed(members, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		channel, _, _ := strings.Cut(key, ":")
		return slices.Contains(members, key) || slices.Contains(members, channel+":*")
	})
}

// names lists the roles that can be referred to.
func (r Roles) names() []string { return append(names(r), Admin) }

// members returns the distinct people and groups in a list that may also name roles.
func (r Roles) members(list []string) []string {
	var all []string
	for _, item := range list {
		all = append(all, r[item]...)
		if strings.Contains(item, ":") {
			all = append(all, item)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (r *Roles) check(l *loader) {
	for name, members := range sorted(*r) {
		l.checkName(mapKey{r, name}, "role", name)
		for i := range members {
			l.checkPerson(&members[i])
		}
	}
}
