// Command spool puts LLM agents into Slack, Discord and Telegram.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // Small containers have no zone files.

	"github.com/spool-bot/spool/core/document"
	"github.com/spool-bot/spool/core/tools/code"
	"github.com/spool-bot/spool/internal/catalog"
	"github.com/spool-bot/spool/internal/cli"
)

//go:generate go test ../../config -count=1 -run TestEditorSchemaIsCurrent -schema.update

func main() {
	code.Enter(os.Exit)
	document.Enter(os.Exit)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(cli.Run(ctx, catalog.Builtin(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
