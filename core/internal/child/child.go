// Package child does one piece of work in a copy of the running program, for
// work that can loop, overflow its stack or take all memory. Go recovers from
// none of these, but a process can be killed, and its crash costs only its work.
package child

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// The most bytes that are kept of a child's reply, and of its error output.
const maxReply, maxStderr = 32 << 20, 500

// Kind is one kind of work, and the argument that marks its children. It is written
// as a flag that no parser knows, so a program that forgot [Kind.Enter] stops at it.
type Kind[Request, Reply any] string

// Run has a child answer a request, and returns once that has been reaped. The
// child has none of this process's variables, and is killed when ctx ends.
// If it ends without a reply, the error is an [exec.ExitError] with its Stderr.
func (k Kind[Request, Reply]) Run(ctx context.Context, req Request) (reply Reply, err error) {
	self, err := executable()
	if err != nil {
		return reply, err
	}
	cmd := exec.CommandContext(ctx, self, string(k))
	cmd.Env = []string{"TZ=UTC", "GOMAXPROCS=2", "GOTRACEBACK=none"}
	stdout, stderr := &capped{room: maxReply}, &capped{room: maxStderr}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	// The pipe stays open while the child runs: its end tells the child that the parent has died.
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return reply, err
	}
	if err := cmd.Start(); err != nil {
		return reply, err
	}
	sendErr := gob.NewEncoder(stdin).Encode(req)
	waitErr := cmd.Wait()
	if err = gob.NewDecoder(&stdout.kept).Decode(&reply); err == nil {
		return reply, nil
	}
	if exit, ok := errors.AsType[*exec.ExitError](waitErr); ok {
		exit.Stderr = stderr.kept.Bytes()
	}
	return reply, cmp.Or(waitErr, sendErr, err)
}

// Enter does the work if this process is a child of this kind, and then gives exit the status.
// Otherwise it does nothing. On Linux the work can open no file and no socket.
func (k Kind[Request, Reply]) Enter(exit func(status int), work func(Request) Reply) {
	if len(os.Args) != 2 || os.Args[1] != string(k) {
		return
	}
	// A terminal or a service manager signals the whole group, and the parent may yet finish its turns.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	var req Request
	err := gob.NewDecoder(os.Stdin).Decode(&req)
	if err == nil {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			exit(1)
		}()
		err = confine()
	}
	if err == nil {
		err = gob.NewEncoder(os.Stdout).Encode(work(req))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		exit(1)
		return
	}
	exit(0)
}

// capped is a buffer that drops what it has no room for.
type capped struct {
	kept bytes.Buffer
	room int
}

func (c *capped) Write(p []byte) (int, error) {
	c.kept.Write(p[:min(len(p), c.room-c.kept.Len())])
	return len(p), nil
}
