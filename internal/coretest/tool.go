package coretest

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/spool-bot/spool/core/tools"
)

// Runs makes tools, and records each attempt at them. Its zero value is ready for use.
type Runs struct {
	mu    sync.Mutex
	names []string
}

// Tool returns a tool that takes any arguments, and is known to the config's approval rules by its name.
// If run is nil, its result is its name followed by " done".
func (r *Runs) Tool(name string, effect tools.Effect, run func(context.Context, tools.Call) (string, error)) *tools.Tool {
	tool := tools.Builtin(name, "A tool.", `{"type":"object"}`, func(ctx context.Context, call tools.Call) (tools.Result, error) {
		r.mu.Lock()
		r.names = append(r.names, name)
		r.mu.Unlock()
		if run == nil {
			return tools.Result{Text: name + " done"}, nil
		}
		text, err := run(ctx, call)
		return tools.Result{Text: text}, err
	})
	tool.Effect, tool.Rule = effect, name
	return tool
}

// Names returns the tool of each attempt so far, in the order in which they began.
func (r *Runs) Names() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.names)
}

// Count returns how many attempts there were at a tool.
func (r *Runs) Count(name string) int {
	return len(slices.DeleteFunc(r.Names(), func(other string) bool { return other != name }))
}

// Want fails the test unless exactly these attempts were made, in this order.
func (r *Runs) Want(t testing.TB, names ...string) {
	t.Helper()
	if !slices.Equal(r.Names(), names) {
		t.Errorf("the tools that ran are %q, want %q", r.Names(), names)
	}
}

// Returns is the body of a tool that always gives the same.
func Returns(text string, err error) func(context.Context, tools.Call) (string, error) {
	return func(context.Context, tools.Call) (string, error) { return text, err }
}
