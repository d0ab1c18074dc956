package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spool-bot/spool/config/internal/yamlnode"
	"github.com/spool-bot/spool/internal/testfile"
)

// TestFile is a file of conversation tests. Its text is taken as it stands: neither variables nor expressions expand.
type TestFile struct {
	// Env gives variables to the config, over those of the environment.
	Env map[string]string
	// Stubs, Allow and MCP hold for each test, after its own.
	Stubs map[string][]testfile.Stub
	Allow []string
	MCP   map[string]map[string]testfile.DeclaredTool
	Tests []testfile.Test

	// Config is what the tests were checked against.
	Config *Staged

	places report
}

// Where returns the file, line and column of the setting at an address.
func (f *TestFile) Where(setting any) string { return f.places.where(f.places.node(setting)) }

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
	l, decoded := decodeTests(name, data)
	if err := l.err(); err != nil {
		return nil, err
	}
	staged, err := t.Stage(configPath, decoded.Env)
	if err != nil {
		return nil, err
	}
	decoded.Resolve(testReport{l}, staged.testNames())
	if err := l.err(); err != nil {
		return nil, err
	}
	f := &TestFile{Env: decoded.Env, Stubs: decoded.Stubs, Allow: decoded.Allow, MCP: decoded.MCP, Tests: decoded.Tests, Config: staged, places: l.report}
	// Positions are kept by address, so the copied fields need those of their originals.
	originals := map[any]any{&f.Env: &decoded.Env, &f.Stubs: &decoded.Stubs, &f.Allow: &decoded.Allow, &f.MCP: &decoded.MCP, &f.Tests: &decoded.Tests}
	for copied, original := range originals {
		l.places[copied] = l.places[original]
	}
	return f, nil
}

// decodeTests finds the mistakes that do not depend on the config.
func decodeTests(name string, data []byte) (*loader, *testfile.File) {
	l, f := newLoader(name, nil), &testfile.File{}
	l.verbatim = true
	root := l.parse(data)
	if root == nil {
		return l, f
	}
	// As in a config, x- keys are a home for anchors.
	for i := 0; yamlnode.Member(root, "tests") != nil && i < len(root.Content); i += 2 {
		if strings.HasPrefix(root.Content[i].Value, "x-") {
			root.Content, i = slices.Delete(root.Content, i, i+2), i-2
		}
	}
	l.decodeInto(f, root)
	if len(f.Tests) == 0 && len(l.mistakes) == 0 {
		l.fail(l.either(&f.Tests, root), "the file has no tests")
	}
	f.Check(testReport{l})
	return l, f
}

// testReport lends the loader's positions and messages to package testfile.
type testReport struct{ l *loader }

func (r testReport) Given(field any) bool           { return r.l.given(field) }
func (r testReport) Either(field, owner any) any    { return r.l.either(field, owner) }
func (r testReport) Key(owner any, name string) any { return mapKey{owner, name} }
func (r testReport) Failed() bool                   { return len(r.l.mistakes) > 0 }

func (r testReport) Fail(place any, format string, args ...any) {
	r.l.fail(place, format, args...)
}

func (r testReport) Need(owner, field any, format string, args ...any) {
	r.l.need(owner, field, format, args...)
}

func (r testReport) Refer(place any, kind, name string, known []string) {
	r.l.refer(place, kind, name, known)
}

func (r testReport) CheckList(kind string, list, known []string) {
	r.l.checkList(kind, list, known)
}

// testNames returns what tests can refer to.
func (c *Config) testNames() testfile.Names {
	return testfile.Names{
		Agents:      names(c.Agents),
		TopAgents:   slices.DeleteFunc(names(c.Agents), c.listed),
		Channels:    names(c.Channels),
		Terminal:    Terminal,
		Roles:       c.Roles.names(),
		ToolEntries: names(c.Tools),
		Tools:       c.toolNames(),
		Servers:     slices.DeleteFunc(names(c.Tools), func(name string) bool { return !c.Tools[name].hasServer() }),
	}
}

// toolNames returns the names under which calls are made, but for those that only a server can list.
func (c *Config) toolNames() []string {
	all := slices.Concat(names(c.Agents), c.knownTypes().standardBuiltins(), []string{
		"get_environment", "workspace_read_tool_result", "read_chat_file", "send_chat_file", loadSkill, Self,
		"check_background_jobs", "cancel_background_job", "resume_background_jobs",
	})
	for _, tool := range sorted(c.Tools) {
		all = append(all, tool.offers()...)
	}
	return all
}
