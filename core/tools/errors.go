package tools

import (
	"errors"

	"github.com/spool-bot/spool/core/journal"
	"github.com/spool-bot/spool/core/schema"
)

// Failure is an error that a tool has classified. Any other error from a
// tool with a side effect leaves its outcome unknown.
type Failure interface {
	error
	// Code names the kind of error for the model, in snake case.
	Code() string
	// Temporary reports that another attempt may succeed.
	Temporary() bool
	// Uncertain reports that the tool may have taken effect.
	Uncertain() bool
}

// Fail returns a [Failure] that is certain and not temporary.
func Fail(code, message string) Failure { return failure{code: code, message: message} }

type failure struct {
	code, message string
	timedOut      bool
}

func (f failure) Error() string   { return f.message }
func (f failure) Code() string    { return f.code }
func (f failure) Temporary() bool { return f.timedOut }
func (f failure) Uncertain() bool { return f.timedOut }

// report returns an error as the model is told it.
func report(code, message string) string {
	return schema.Encode(struct {
		OK      bool   `json:"ok"`
		Error   string `json:"error"`
		Message string `json:"message"`
	}{false, code, message})
}

// ErrWaiting ends the run of a turn that has reached an open wait, such as an approval.
// Running it again over the same journal, once the wait has closed, goes on from there.
var ErrWaiting = Halt(errors.New("waiting for an answer or a time"))

// Halt marks an error that ends the whole turn. It passes through sub-agents,
// where any other error becomes the result of their call.
func Halt(err error) error { return &halt{err} }

type halt struct{ error }

func (h *halt) Unwrap() error { return h.error }

// Halts reports whether an error is marked by [Halt].
func Halts(err error) bool {
	_, ok := errors.AsType[*halt](err)
	return ok
}

// turnFailure is the error of a tool whose errors fail the turn.
type turnFailure struct {
	path         journal.Path
	tool, result string
}

// CallPath tells the runner which call a retry of the turn has to make again.
func (f turnFailure) CallPath() journal.Path { return f.path }

func (f turnFailure) Error() string  { return f.tool + " failed: " + f.result }
func (f turnFailure) Reason() string { return "the tool " + f.tool + " failed" }
