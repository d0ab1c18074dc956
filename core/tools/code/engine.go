package code

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"modernc.org/quickjs"
	"modernc.org/quickjs/intl"

	"github.com/spool-bot/spool/core/chat"
)

// The most bytes of a result, of what a call prints, and of an error's message.
const maxResult, maxConsole, maxMessage = 1 << 20, 4 << 10, 2 << 10

// linesAbove is how far down the script starts. The engine gives all sources
// one name, so only its line tells a frame of the script from one of Intl's or the runtime's.
const linesAbove = 10_000

//go:embed runtime.js
var runtimeJS string

// engine is one call in a child. Its VM is never closed, as the process ends with it.
type engine struct {
	request
	reply
	settled bool
}

func evaluate(req request) reply {
	e := &engine{request: req}
	if err := e.run(); err != nil {
		stack := ""
		if thrown, ok := errors.AsType[*quickjs.Error](err); ok {
			stack = thrown.Stack
		}
		e.fail(err.Error(), stack)
	}
	return e.reply
}

func (e *engine) run() error {
	vm, err := quickjs.NewVM()
	if err != nil {
		return err
	}
	vm.SetMemoryLimit(uintptr(e.Memory)) //nolint:gosec // The config bounds it.
	script := strings.Repeat("\n", linesAbove) + e.Script
	if e.ParseOnly {
		_, err := vm.Compile(script, quickjs.EvalGlobal)
		return err
	}
	if err := e.furnish(vm); err != nil {
		return fmt.Errorf("set up the engine: %w", err)
	}
	if _, err := vm.Eval(script, quickjs.EvalGlobal); err != nil {
		return err
	}
	if _, err := vm.Eval("void __call(__tool.default)", quickjs.EvalGlobal); err != nil {
		return err
	}
	for !e.settled {
		if n, err := vm.ExecutePendingJobs(); err != nil {
			return err
		} else if n == 0 {
			return errors.New("the code awaits a promise that nothing will settle")
		}
	}
	return nil
}

// furnish gives the VM all that it has beyond the language.
func (e *engine) furnish(vm *quickjs.VM) error {
	err := cmp.Or(
		intl.Register(vm, intl.TimeZone(e.Zone)),
		vm.RegisterFunc("__log", e.print, false), vm.RegisterFunc("__done", e.done, false), vm.RegisterFunc("__fail", e.fail, false),
	)
	if err != nil {
		return err
	}
	if _, err := vm.Eval(runtimeJS, quickjs.EvalGlobal); err != nil {
		return err
	}
	_, err = vm.Call("__prepare", e.Input, maxResult)
	return err
}

func (e *engine) print(line string) {
	if len(e.Console) < maxConsole {
		e.Console = chat.Prefix(strings.TrimPrefix(e.Console+"\n"+line, "\n"), maxConsole)
	}
}

func (e *engine) done(result string) {
	e.settled = true
	switch {
	case result == "":
		e.Code, e.Message = "code_error", "the code returned nothing: it needs a return with a value"
	case len(result) > maxResult:
		e.Code, e.Message = "too_large", fmt.Sprintf("the result is over the limit of %d bytes", maxResult)
	default:
		e.Result = result
	}
}

func (e *engine) fail(message, stack string) {
	e.settled, e.Result = true, ""
	// With no room left for an error, the engine throws null.
	if message == "null" || strings.HasPrefix(message, "InternalError: out of memory") {
		e.Code, e.Message = "out_of_memory", fmt.Sprintf("the code needs more than its %d MB of memory", e.Memory>>20)
	} else {
		e.Code, e.Message = "code_error", chat.Prefix(message, maxMessage)
	}
	const maxFrames = 20
	for _, frame := range regexp.MustCompile(`<eval>:(\d+)`).FindAllStringSubmatch(stack, maxFrames) {
		line, _ := strconv.Atoi(frame[1])
		e.Lines = append(e.Lines, line-linesAbove)
	}
}
