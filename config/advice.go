package config

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// vagueWords say nothing of what a tool does, or to what.
	vagueWords = `a the my new do run exec execute call invoke get set fetch query request send post process handle manage
		tool action api http helper util function task data info item thing stuff test foo bar`
	// alike is the share of their words above which two descriptions are as good as the same.
	alike = 0.8
)

// Advice lists what makes it harder for a model to choose a tool and to fill
// it in. It leaves out what only steps call, which no model is shown.
func (c *Config) Advice() (advice []string) {
	word := regexp.MustCompile(`\p{Lu}?\p{Ll}+|[\pL\pN]+`)
	words := func(text string) []string {
		all := word.FindAllString(text, -1)
		for i := range all {
			all[i] = strings.TrimSuffix(strings.ToLower(all[i]), "s")
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	vague := words(vagueWords)
	add := func(format string, args ...any) {
		if line := c.Scrub(fmt.Sprintf(format, args...)); !slices.Contains(advice, line) {
			advice = append(advice, line)
		}
	}
	for _, a := range sorted(c.Agents) {
		var earlier []wording
		for _, name := range slices.Concat(a.Tools, a.Subagents) {
			description, params, single := c.shown(name)
			if !single || slices.ContainsFunc(earlier, func(w wording) bool { return w.tool == name }) {
				continue
			}
			this := wording{name, words(name), words(description)}
			if !slices.ContainsFunc(words(strings.TrimRight(name, "0123456789")), func(w string) bool { return len(w) > 1 && !slices.Contains(vague, w) }) {
				add("the name %q is vague: say what it does and to what, as refund_order does", name)
			}
			if !slices.ContainsFunc(this.description, func(w string) bool { return !slices.Contains(this.name, w) }) {
				add("the description of %q says no more than its name: say when to use it, and what it gives", name)
			}
			if bare := params.undescribed(); len(bare) > 0 {
				add("%q has parameters without a description: %s", name, strings.Join(bare, ", "))
			}
			for _, other := range earlier {
				if slices.Equal(this.name, other.name) || overlap(this.description, other.description) >= alike {
					add("%q and %q are nearly the same to a model: merge them, or say when to use which", min(name, other.tool), max(name, other.tool))
				}
			}
			earlier = append(earlier, this)
		}
	}
	return advice
}

// wording is the sorted words that a model is shown of a tool.
type wording struct {
	tool              string
	name, description []string
}

// shown returns what a model is told of a tool or an agent. It reports false where the config does not word that.
func (c *Config) shown(name string) (description string, params Params, worded bool) {
	if t := c.Tools[name]; t != nil {
		_, isSet := t.settings().(toolSet)
		return t.Description, t.Params, !isSet
	}
	if a := c.Agents[name]; a != nil {
		return a.Description, a.Params, true
	}
	return "", nil, false
}

// undescribed names the parameters that have neither a description nor a list of values, which speaks for itself.
func (p Params) undescribed() (bare []string) {
	for _, param := range p {
		var schema struct {
			Description string
			Enum        json.RawMessage
		}
		if json.Unmarshal(param.Schema, &schema) == nil && strings.TrimSpace(schema.Description) == "" && schema.Enum == nil {
			bare = append(bare, param.Name)
		}
	}
	return bare
}

// overlap returns the share of all their words that two sorted lists have in common.
func overlap(a, b []string) float64 {
	common := 0
	for _, word := range a {
		if _, found := slices.BinarySearch(b, word); found {
			common++
		}
	}
	return float64(common) / float64(max(len(a)+len(b)-common, 1))
}
