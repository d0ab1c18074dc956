package config

import (
	"slices"
	"strings"
)

// checkNesting refuses cycles, and chains of more than limit below a root.
// Children returns the settings in which an entry names others of its kind.
func (l *loader) checkNesting(kind string, limit int, roots []string, children func(name string) []*string) {
	chains := map[string][]string{} // the longest that starts at each entry
	var walk func(path []string) []string
	walk = func(path []string) []string {
		name := path[len(path)-1]
		if chain, done := chains[name]; done {
			return chain
		}
		var longest []string
		for _, child := range children(name) {
			if i := slices.Index(path, *child); i >= 0 {
				l.fail(child, "%s form a cycle: %s → %s", kind, strings.Join(path[i:], " → "), *child)
			} else if chain := walk(append(path, *child)); len(chain) > limit {
				l.fail(child, "%s are nested more than %d deep: %s → %s", kind, limit, name, strings.Join(chain, " → "))
			} else if len(chain) > len(longest) {
				longest = chain
			}
		}
		chains[name] = append([]string{name}, longest...)
		return chains[name]
	}
	for _, name := range roots {
		walk([]string{name})
	}
}
