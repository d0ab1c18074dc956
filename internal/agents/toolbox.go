package agents

import (
	"context"
	"errors"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/httptool"
)

// Entry returns the tools of an entry. Resolve finds what a workflow's steps name.
func (b *Builder) Entry(cfg *config.Tool, resolve func(name string) tools.Source) tools.Source {
	switch {
	case cfg.Workflow != nil:
		return b.workflow(cfg, resolve) // Its agents may take the model of whoever calls it, so it is not shared.
	case b.made[cfg.Name] != nil:
	case b.Intercept != nil:
		b.made[cfg.Name] = b.Intercept(cfg, func() tools.Source { return b.make(cfg) })
	default:
		b.made[cfg.Name] = b.make(cfg)
	}
	return b.made[cfg.Name]
}

func (b *Builder) make(cfg *config.Tool) tools.Source {
	if cfg.Media != nil {
		return b.media(cfg)
	}
	return map[string]func(*config.Tool) tools.Source{
		"http": b.http, "mcp": b.mcp, "code": b.code, "workspace": b.workspace, "knowledge": b.knowledge, "builtin": b.builtin,
	}[cfg.Type](cfg)
}

func (*Builder) http(cfg *config.Tool) tools.Source {
	client := httptool.New(cfg)
	return tools.Configured(cfg, func(ctx context.Context, call tools.Call) (tools.Result, error) {
		text, err := client.With(call, call.Config.Limits.FileBytes()).Run(ctx, call.Vars(), call.Key())
		return tools.Result{Text: text}, err
	})
}

// Outages returns the entries whose server is down, each with why.
func (b *Builder) Outages() map[string]error {
	down := map[string]error{}
	for name, source := range b.made {
		if supervised, ok := source.(interface{ Health() error }); ok {
			if err := supervised.Health(); err != nil {
				down[name] = err
			}
		}
	}
	return down
}

// FirstAttempts is called before the services start. What it returns waits until each
// server has connected or failed to, for at most its entry's timeout. A turn would not wait as long.
func (b *Builder) FirstAttempts() (await func(context.Context)) {
	type server interface{ Health() error }
	untried := map[string]error{}
	for name, source := range b.made {
		if s, ok := source.(server); ok && s.Health() != nil {
			untried[name] = s.Health()
		}
	}
	return func(ctx context.Context) {
		began := time.Now()
		for name, state := range untried {
			for errors.Is(b.made[name].(server).Health(), state) && ctx.Err() == nil && time.Since(began) < b.Config.Tools[name].Timeout {
				time.Sleep(10 * time.Millisecond)
			}
		}
	}
}
