package config

import (
	"github.com/spool-bot/spool/internal/testfile"
)

// ScriptRule is one rule of a scripted model. The first rule whose patterns all match gives the reply.
type ScriptRule = testfile.ScriptRule

// ScriptCall is a call that a scripted model makes.
type ScriptCall = testfile.ScriptCall

// parseScript reads a YAML list of rules. It expands no variables, as $ there
// names a group. Mistakes are reported as by [Parse].
func parseScript(name string, data []byte) ([]ScriptRule, error) {
	l := newLoader(name, nil)
	l.verbatim = true
	var rules []ScriptRule
	if root := l.parse(data); root != nil {
		l.decodeInto(&rules, root)
		if len(rules) == 0 {
			l.fail(root, "the script has no rules")
		}
	}
	testfile.CheckScript(testReport{l}, rules)
	if err := l.err(); err != nil {
		return nil, err
	}
	return rules, nil
}

func (m *Model) readScript(l *loader) {
	l.need(m, &m.ScriptFile, "the model %q needs script: a file of rules", m.Name)
	if m.ScriptFile == "" {
		return
	}
	if data, ok := l.include(&m.ScriptFile); ok {
		var err error
		m.Script, err = parseScript(l.path(m.ScriptFile), data)
		l.adopt(&m.ScriptFile, err)
	}
}
