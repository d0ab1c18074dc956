package toolkind

import (
	"context"
	"log/slog"
	"os"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/workspace"
	"github.com/spool-bot/spool/internal/kind"
)

// Workspace is the type whose tools give each thread a folder, and may run commands in it.
func Workspace() kind.Tool {
	return kind.Tool{Type: config.StandardTypes().Tool("workspace"), New: newWorkspace, Probe: probeSandbox}
}

func newWorkspace(env kind.ToolEnv, entry *config.Tool) tools.Source {
	host := kind.Shared(env.Lifetime, nil, func() (*workspace.Host, kind.Service) {
		host := workspace.NewHost(env.Config.DataDir)
		return host, func(ctx context.Context) {
			<-ctx.Done()
			host.Close()
		}
	})
	if entry.Workspace.Commands != nil {
		env.Lifetime.Serve(func(ctx context.Context) { warnOfSandbox(ctx, entry, env.Log) })
	}
	return host.Tools(entry)
}

// warnOfSandbox logs what the operator should know of the sandbox when the daemon starts.
func warnOfSandbox(ctx context.Context, entry *config.Tool, log *slog.Logger) {
	err := workspace.CheckSandbox(ctx, entry.Workspace)
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		log.Warn("commands will be refused, as the sandbox does not work", "tool", entry.Name, "err", err)
	} else if os.Geteuid() == 0 {
		log.Warn("the sandbox is weaker under root: run Spool as a user of its own", "tool", entry.Name)
	}
}

func probeSandbox(ctx context.Context, _ *config.Config, entry *config.Tool, r kind.Report) {
	if entry.Workspace.Commands == nil {
		return
	}
	if err := workspace.CheckSandbox(ctx, entry.Workspace); err != nil {
		r.Fail("commands will be refused, as the sandbox does not work: "+err.Error(),
			"on Linux, install bubblewrap 0.10 or later and allow unprivileged user namespaces, which Docker's default profile forbids; or remove commands")
		return
	}
	r.OK("the sandbox runs commands")
	if os.Geteuid() == 0 {
		r.Warn("the sandbox is weaker under root", "run Spool as a user of its own")
	}
}
