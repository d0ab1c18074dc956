// Package spool runs Spool inside a Go program, which may add tools, platforms and model protocols of its own.
//
// [Main] is the whole command line. [Program.Serve] is the daemon alone, under the caller's context.
// [Func] makes a tool of a Go function, and [Tool], [Platform] and [Protocol] add the other kinds.
//
// Spool runs scripts and converts documents in copies of the running program. Such a copy does its
// work and exits while this package is initialized, so it never reaches the program's main function.
package spool

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // Small containers have no zone files.

	"github.com/spool-bot/spool/core/document"
	"github.com/spool-bot/spool/core/tools/code"
	"github.com/spool-bot/spool/internal/cli"
)

// A helper process has no variables and an argument that no flag parser knows, so the
// program's own start-up, which comes before any call of Serve, must not run in it.
func init() {
	code.Enter(os.Exit)
	document.Enter(os.Exit)
}

// Main runs the command that the process's arguments name, with some kinds added, and exits with its status.
// An interrupt or SIGTERM stops the command, and a second one ends the process at once.
func Main(kinds ...Kind) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(Program{Kinds: kinds}.Run(ctx, os.Args[1:]...))
}

// Program is Spool with some kinds added. The zero value is plain Spool on the process's standard streams.
type Program struct {
	// Kinds join the built-in ones. A name that is already taken is an error.
	Kinds []Kind
	// Stdin, Stdout and Stderr are the process's own where they are nil. The log goes to Stderr.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run runs one command line, given without the program's name, and returns its exit status.
// The end of ctx stops the command. The command serve reloads on SIGHUP, and replaces the default logger of log/slog.
func (p Program) Run(ctx context.Context, args ...string) int {
	kinds, err := newCatalog(p.Kinds)
	if err != nil {
		_, _ = fmt.Fprintln(p.stderr(), "spool:", err)
		return 1
	}
	return cli.Run(ctx, kinds, args, cmp.Or[io.Reader](p.Stdin, os.Stdin), cmp.Or[io.Writer](p.Stdout, os.Stdout), p.stderr())
}

// Serve runs the daemon until ctx ends, gives running turns the config's shutdown_timeout, and returns nil.
// It returns an error if the daemon cannot start, or has no channel left.
//
// An empty configPath means spool.yaml if there is one, and otherwise the environment. The config is read
// once. Serve handles no signal and leaves the default logger alone.
func (p Program) Serve(ctx context.Context, configPath string) error {
	kinds, err := newCatalog(p.Kinds)
	if err != nil {
		return err
	}
	return cli.Serve(ctx, kinds, configPath, p.stderr())
}

func (p Program) stderr() io.Writer { return cmp.Or[io.Writer](p.Stderr, os.Stderr) }
