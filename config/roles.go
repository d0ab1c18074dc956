package config

import (
	"slices"
	"strings"
)

// Admin is the role that may stop and reset any thread.
const Admin = "admin"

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
	return listed(list, keys) || slices.ContainsFunc(list, func(role string) bool { return listed(r[role], keys) })
}

func listed(members, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		channel, _, _ := strings.Cut(key, ":")
		return slices.Contains(members, key) || slices.Contains(members, channel+":*")
	})
}
