package code

import "github.com/spool-bot/spool/core/internal/child"

// sandbox is the process of one call.
const sandbox child.Kind[request, reply] = "--spool-code-child"

// request is what the daemon writes to a child.
type request struct {
	Script string
	// Input is an [input] as JSON.
	Input string
	// Zone is the default of Intl.
	Zone      string
	Memory    int64
	ParseOnly bool
}

// reply is what a child writes back.
type reply struct {
	// Result is JSON. It is empty if there is a Code, which names a failure.
	Result, Code, Message string
	// Lines are those of the script in the failure's stack, innermost first.
	Lines   []int
	Console string
}

// Enter does the work of a [Runner]'s child if this process is one, and then
// gives exit the status. Otherwise it does nothing. It comes first in main, and in TestMain.
func Enter(exit func(status int)) {
	sandbox.Enter(exit, func(req request) reply {
		child.LowerPriority()
		return evaluate(req)
	})
}
