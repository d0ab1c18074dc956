package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// maxTestSteps bounds one test.
const maxTestSteps = 1000

// LoadTests reads a file of tests, and with its variables the config at a path, as [Stage] does.
func LoadTests(path, configPath string) (*TestFile, error) {
	return StandardTypes().LoadTests(path, configPath)
}

// LoadTests is the function [LoadTests] for a config that may use these types.
func (t Types) LoadTests(path, configPath string) (*TestFile, error) {
	data, err := readRegularFile(path)
	if err != nil {
		return nil, fmt.Errorf("read tests: %w", err)
	}
	return t.ParseTests(path, data, configPath)
}

// ParseTests is [LoadTests] for a file in memory. Mistakes are reported as by [Parse].
func ParseTests(name string, data []byte, configPath string) (*TestFile, error) {
	return StandardTypes().ParseTests(name, data, configPath)
}

// ParseTests is the function [ParseTests] for a config that may use these types.
func (t Types) ParseTests(name string, data []byte, configPath string) (*TestFile, error) {
	l, f := decodeTests(name, data)
	err := l.err()
	if err != nil {
		return nil, err
	}
	if f.Config, err = t.Stage(configPath, f.Env); err != nil {
		return nil, err
	}
	l.config, l.types = f.Config.Config, t
	f.refer(l)
	if err := l.err(); err != nil {
		return nil, err
	}
	f.places = l.report
	return f, nil
}

// decodeTests finds the mistakes that do not depend on the config.
func decodeTests(name string, data []byte) (*loader, *TestFile) {
	l, f := newLoader(name, nil), &TestFile{}
	l.verbatim = true
	root := l.parse(data)
	if root == nil {
		return l, f
	}
	// As in a config, x- keys are a home for anchors.
	for i := 0; member(root, "tests") != nil && i < len(root.Content); i += 2 {
		if strings.HasPrefix(root.Content[i].Value, "x-") {
			root.Content, i = slices.Delete(root.Content, i, i+2), i-2
		}
	}
	if l.decodeInto(f, root); len(f.Tests) == 0 && len(l.mistakes) == 0 {
		l.fail(l.either(&f.Tests, root), "the file has no tests")
	}
	l.checkStubs(&f.Stubs)
	seen := map[string]bool{}
	for i := range f.Tests {
		t := &f.Tests[i]
		if l.need(t, &t.Name, "a test needs a name"); seen[t.Name] && t.Name != "" {
			l.fail(&t.Name, "another test is named %q", t.Name)
		}
		seen[t.Name] = true
		t.check(l)
	}
	return l, f
}

func (t *Test) check(l *loader) {
	if len(t.Steps) == 0 || len(t.Steps) > maxTestSteps {
		l.fail(l.either(&t.Steps, t), "a test needs steps: at least 1, and at most %d", maxTestSteps)
	}
	l.checkStubs(&t.Stubs)
	for _, rules := range sorted(t.Script) {
		l.checkScript(rules)
	}
	for i := range t.History {
		m := &t.History[i]
		if l.given(&m.User) == (m.Bot != "" || len(m.Calls) > 0) {
			l.fail(m, "an earlier message has either user, or bot and calls")
		}
		for j := range m.Calls {
			l.need(&m.Calls[j], &m.Calls[j].Call, "a call needs call: the tool's name")
			l.settleArgs(&m.Calls[j].Args)
		}
	}
	for i := range t.Steps {
		t.Steps[i].check(l)
	}
	t.Expect.check(l)
}

func (l *loader) checkStubs(stubs *map[string][]Stub) {
	for name, list := range sorted(*stubs) {
		if len(list) == 0 {
			l.fail(mapKey{stubs, name}, "%s needs a stub, as in {result: some text}", name)
		}
		for i := range list {
			stub := &list[i]
			switch l.checkPattern(&stub.Args); {
			case stub.Result != nil && stub.Error != "":
				l.fail(&stub.Error, "a stub takes result or error, not both")
			case stub.Message != "" && stub.Error == "":
				l.fail(&stub.Message, "message needs error: a code such as not_found")
			}
		}
	}
}

// checkPattern checks the arguments that a call is matched against, which may be missing.
func (l *loader) checkPattern(args *json.RawMessage) {
	if *args != nil {
		l.settleArgs(args)
	}
}

func (s *TestStep) check(l *loader) {
	actions := slices.DeleteFunc([]bool{l.given(&s.Say), s.React != "", l.given(&s.Press), s.Expire}, func(has bool) bool { return !has })
	switch {
	case len(actions) != 1:
		l.fail(s, "a step needs one of say, react, press and expire")
	case s.Card != nil && !l.given(&s.Press):
		l.fail(&s.Card, "card needs press")
	case s.Reason != "" && s.Press != "deny":
		l.fail(&s.Reason, "reason needs press: deny")
	case s.Mention != nil && s.Say == nil:
		l.fail(&s.Mention, "mention needs say")
	case (s.Chat != "" || s.Thread != "") && (s.Press != "" || s.Expire):
		l.fail(s, "a card is decided where it is shown, so this step takes neither chat nor thread")
	case s.Card != nil:
		l.checkPattern(&s.Card.Args)
	}
	s.Expect.check(l)
}

func (e *Expectation) check(l *loader) {
	if e.NoAnswer && (e.Answer != nil || e.Messages != nil) {
		l.fail(&e.NoAnswer, "no_answer stands without answer and messages")
	}
	if e.Failure != nil && e.Outcome == "" {
		l.fail(&e.Failure, "failure needs outcome, as in outcome: failed")
	}
	// A key without a value would check nothing.
	for key, list := range map[string]struct {
		setting any
		missing bool
	}{"calls": {&e.Calls, e.Calls == nil}, "approvals": {&e.Approvals, e.Approvals == nil}, "not_called": {&e.NotCalled, e.NotCalled == nil}} {
		if l.given(list.setting) && list.missing {
			l.fail(list.setting, "%s has no value: list something, or write [] for none", key)
		}
	}
	texts := []*ExpectedText{e.Answer, e.Messages, e.Notice, e.Failure}
	for i := range e.Calls {
		l.need(&e.Calls[i], &e.Calls[i].Tool, "a call needs tool")
		l.checkPattern(&e.Calls[i].Args)
		texts = append(texts, e.Calls[i].Result)
	}
	for i := range e.Approvals {
		l.checkPattern(&e.Approvals[i].Args)
	}
	for _, text := range texts {
		if text == nil {
			continue
		}
		for key, list := range map[string]*[]Phrase{"contains": &text.Contains, "excludes": &text.Excludes} {
			if l.given(list) && *list == nil {
				l.fail(list, "%s has no value (text that starts with # needs quotes)", key)
			}
		}
		// After another mistake, the condition may be the key that was misspelt.
		if text.Equals == nil && text.Matches == nil && len(text.Contains)+len(text.Excludes) == 0 && len(l.mistakes) == 0 {
			l.fail(text, "this checks nothing: give it equals, contains, excludes or matches")
		}
	}
}

// refer checks the names that the tests take from the config.
func (f *TestFile) refer(l *loader) {
	c := l.config
	var servers []string
	for name, tool := range sorted(c.Tools) {
		if tool.MCP != nil {
			servers = append(servers, name)
		}
	}
	for name := range sorted(f.MCP) {
		l.refer(mapKey{&f.MCP, name}, "MCP server", name, servers)
	}
	known := c.toolNames()
	tool := func(place any, name string) {
		// What a server offers is not known offline.
		if !slices.ContainsFunc(servers, func(server string) bool { return strings.HasPrefix(name, server+"__") }) {
			l.refer(place, "tool", name, known)
		}
	}
	tools := func(stubs *map[string][]Stub, allow []string) {
		for name := range sorted(*stubs) {
			tool(mapKey{stubs, name}, name)
		}
		l.checkList("tool", allow, names(c.Tools))
	}
	tools(&f.Stubs, f.Allow)
	for i := range f.Tests {
		t := &f.Tests[i]
		tools(&t.Stubs, t.Allow)
		t.refer(l)
		t.Expect.refer(tool)
		for j := range t.Steps {
			t.Steps[j].Expect.refer(tool)
		}
	}
}

func (t *Test) refer(l *loader) {
	c := l.config
	switch channels := names(c.Channels); {
	case t.Channel != "":
		l.refer(&t.Channel, "channel", t.Channel, append(channels, Terminal))
	case len(channels) > 1:
		l.fail(t, "the test %q needs a channel: one of %s", t.Name, strings.Join(channels, ", "))
	default:
		t.Channel = append(channels, Terminal)[0]
	}
	switch agents := names(c.Agents); {
	case t.Agent != "":
		l.refer(&t.Agent, "agent", t.Agent, agents)
	case t.Channel == Terminal:
		if agents = slices.DeleteFunc(agents, c.listed); len(agents) == 1 {
			t.Agent = agents[0]
		} else {
			l.fail(t, "the test %q needs an agent: one of %s", t.Name, strings.Join(names(c.Agents), ", "))
		}
	}
	for name := range sorted(t.Script) {
		l.refer(mapKey{&t.Script, name}, "agent", name, names(c.Agents))
	}
	people := []*Person{t.From}
	for _, step := range t.Steps {
		people = append(people, step.From)
	}
	for _, person := range people {
		if person != nil {
			l.checkRoles(person.Roles)
		}
	}
}

// refer keeps a misspelt name from passing as a tool that was not called.
func (e *Expectation) refer(tool func(place any, name string)) {
	for i, name := range e.NotCalled {
		tool(&e.NotCalled[i], name)
	}
	for i, call := range e.Calls {
		if call.Error == "" {
			tool(&e.Calls[i].Tool, call.Tool)
		}
	}
}

// toolNames returns the names under which calls are made, but for those of MCP servers.
func (c *Config) toolNames() []string {
	all := slices.Concat(names(c.Agents), standardBuiltins, []string{
		"get_environment", "workspace_read_tool_result", "read_chat_file", "send_chat_file", loadSkill, Self,
		"check_background_jobs", "cancel_background_job", "resume_background_jobs",
	})
	for _, tool := range sorted(c.Tools) {
		all = append(all, tool.offers()...)
	}
	return all
}
