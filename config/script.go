package config

import (
	"encoding/json"
	"regexp"
)

// ScriptRule is one rule of a scripted model. The first rule whose patterns
// all match gives the reply. A pattern's named group stands in Say and in the
// strings of Args as $name.
type ScriptRule struct {
	// System is matched against the instructions.
	System *regexp.Regexp `yaml:"system"`
	// Input is matched against the user's latest message.
	Input *regexp.Regexp `yaml:"input"`
	// Earlier is matched against the user's earlier messages, the newest first.
	Earlier *regexp.Regexp `yaml:"earlier"`
	// Result is matched against the tool results that end the request. A rule
	// with it applies only after a call, and a rule without it only before one.
	Result *regexp.Regexp `yaml:"result"`

	Say  string `yaml:"say"`
	Call string `yaml:"call"`
	// Args is a JSON object.
	Args json.RawMessage `yaml:"args"`
}

// ParseScript reads a YAML list of rules. It expands no variables, as $ there
// names a group. Mistakes are reported as by [Parse].
func ParseScript(name string, data []byte) ([]ScriptRule, error) {
	l := newLoader(name, nil)
	l.verbatim = true
	var rules []ScriptRule
	if root := l.parse(data); root != nil {
		l.decodeInto(&rules, root)
		if len(rules) == 0 {
			l.fail(root, "the script has no rules")
		}
	}
	for i := range rules {
		rule := &rules[i]
		switch {
		case !l.given(&rule.Say) && !l.given(&rule.Call):
			l.fail(rule, "a rule needs say or call")
		case rule.Args != nil && !l.given(&rule.Call):
			l.fail(&rule.Args, "args needs call")
		case rule.Args != nil && rule.Args[0] != '{':
			l.fail(&rule.Args, "args must be keys and values")
		case rule.Args == nil && rule.Call != "":
			rule.Args = json.RawMessage("{}")
		}
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	return rules, nil
}

func (m *Model) readScript(l *loader) {
	if l.need(m, &m.ScriptFile, "the model %q needs script: a file of rules", m.Name); m.ScriptFile == "" {
		return
	}
	if data, ok := l.include(&m.ScriptFile); ok {
		var err error
		m.Script, err = ParseScript(l.path(m.ScriptFile), data)
		l.adopt(&m.ScriptFile, err)
	}
}
