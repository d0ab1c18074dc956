package code

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// childFlag is no flag of any parser, so a binary that forgot [Enter] stops at it.
const childFlag = "--spool-code-child"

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
	if len(os.Args) != 2 || os.Args[1] != childFlag {
		return
	}
	// A terminal or a service manager signals the whole group, and the daemon may yet finish its turns.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	var req request
	err := json.NewDecoder(os.Stdin).Decode(&req)
	if err == nil {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			exit(1)
		}()
		err = confine()
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(evaluate(req))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		exit(1)
		return
	}
	exit(0)
}
