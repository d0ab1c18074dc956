package config

import (
	"fmt"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
)

// Vars is what an expression can see.
type Vars struct {
	// Args is a call's arguments, as decoded JSON.
	Args   map[string]any `expr:"args"`
	User   UserVars       `expr:"user"`
	Thread ThreadVars     `expr:"thread"`
	Now    time.Time      `expr:"now"`
	// Output is an agent's structured answer, as decoded JSON. Only a reply template has it.
	Output any `expr:"output"`
}

// UserVars describes the asker to an expression.
type UserVars struct {
	ID    string   `expr:"id"`
	Name  string   `expr:"name"`
	Email string   `expr:"email"`
	Roles []string `expr:"roles"`
}

// ThreadVars describes the conversation to an expression.
type ThreadVars struct {
	ID      string `expr:"id"`
	Channel string `expr:"channel"`
	Chat    string `expr:"chat"`
	// Turn is the id of the running turn.
	Turn string `expr:"turn"`
}

// Expression is a compiled expression over [Vars].
type Expression struct{ program *vm.Program }

// Bool evaluates a condition.
func (e *Expression) Bool(vars Vars) (bool, error) {
	value, err := expr.Run(e.program, vars)
	if err != nil {
		return false, err
	}
	holds, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("the condition gave %T, not true or false", value)
	}
	return holds, nil
}

// Template is text with expressions in double braces.
type Template struct{}
