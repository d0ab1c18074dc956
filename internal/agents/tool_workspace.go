package agents

import (
	"context"
	"os"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/workspace"
)

func (b *Builder) workspace(cfg *config.Tool) tools.Source {
	host := shared(b, nil, func() (*workspace.Host, Service) {
		host := workspace.NewHost(b.Config.DataDir)
		return host, func(ctx context.Context) {
			<-ctx.Done()
			host.Close()
		}
	})
	if cfg.Workspace.Commands != nil {
		b.Services = append(b.Services, func(ctx context.Context) {
			switch err := workspace.CheckSandbox(ctx, cfg.Workspace); {
			case ctx.Err() != nil:
			case err != nil:
				b.Log.Warn("commands will be refused, as the sandbox does not work", "tool", cfg.Name, "err", err)
			case os.Geteuid() == 0:
				b.Log.Warn("the sandbox is weaker under root: run Spool as a user of its own", "tool", cfg.Name)
			}
		})
	}
	return host.Tools(cfg)
}
