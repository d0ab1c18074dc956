package app

import (
	"context"
	"os"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/workspace"
)

func (b *toolbox) workspace(cfg *config.Tool) tools.Source {
	host := keep(b, nil, func() (*workspace.Host, service) {
		host := workspace.NewHost(b.cfg.DataDir)
		return host, func(ctx context.Context) {
			<-ctx.Done()
			host.Close()
		}
	})
	if cfg.Workspace.Commands != nil {
		b.services = append(b.services, func(ctx context.Context) {
			switch err := workspace.CheckSandbox(ctx, cfg.Workspace); {
			case ctx.Err() != nil:
			case err != nil:
				b.log.Warn("commands will be refused, as the sandbox does not work", "tool", cfg.Name, "err", err)
			case os.Geteuid() == 0:
				b.log.Warn("the sandbox is weaker under root: run Spool as a user of its own", "tool", cfg.Name)
			}
		})
	}
	return host.Tools(cfg)
}

// pruneWorkspaces removes the folders of the threads that retention has taken, also if the config no longer has a workspace.
func (a *app) pruneWorkspaces(ctx context.Context, cfg *config.Config) {
	err := workspace.Prune(cfg, time.Now(), func(yield func(chat.ThreadID, error) bool) {
		for thread, err := range a.store.Threads(ctx) {
			if !yield(thread.ID, err) {
				return
			}
		}
	})
	if err != nil && ctx.Err() == nil {
		a.log.Error("cannot remove expired workspaces", "err", err)
	}
}
