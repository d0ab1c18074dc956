package app

import (
	"context"
	"log/slog"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/core/tools/httptool"
	"github.com/spool-bot/spool/internal/schedule"
	"github.com/spool-bot/spool/internal/store"
)

// toolbox makes the entries under tools. Each is made once, and only if something uses it.
type toolbox struct {
	cfg   *config.Config
	store store.Store
	log   *slog.Logger
	// alert tells the operator something, and announce the person at the terminal. Either may be nil.
	alert    func(ctx context.Context, topic, text string)
	announce func(text string)
	// channels is empty where no platform runs.
	channels channelSet
	// scheduler is nil where no schedule runs.
	scheduler *schedule.Scheduler
	made      map[string]tools.Source
	// services keep tools working. Each runs from the start until the last turn has ended.
	services []service
	// parts is what [keep] has returned, and inherited the same of the config before.
	parts, inherited map[string]*part
	// intercept, if set, decides what stands for each entry but a workflow. Own makes the entry's own tools.
	intercept func(entry *config.Tool, own func() tools.Source) tools.Source
}

// entry returns the tools of an entry. Resolve finds what a workflow's steps name.
func (b *builder) entry(cfg *config.Tool, resolve func(name string) tools.Source) tools.Source {
	switch {
	case cfg.Workflow != nil:
		return b.workflow(cfg, resolve) // Its agents may take the model of whoever calls it, so it is not shared.
	case b.made[cfg.Name] != nil:
	case b.intercept != nil:
		b.made[cfg.Name] = b.intercept(cfg, func() tools.Source { return b.make(cfg) })
	default:
		b.made[cfg.Name] = b.make(cfg)
	}
	return b.made[cfg.Name]
}

func (b *builder) make(cfg *config.Tool) tools.Source {
	if cfg.Media != nil {
		return b.media(cfg)
	}
	return map[string]func(*config.Tool) tools.Source{
		"http": b.http, "mcp": b.mcp, "code": b.code, "workspace": b.workspace, "knowledge": b.knowledge, "builtin": b.builtin,
	}[cfg.Type](cfg)
}

func (*toolbox) http(cfg *config.Tool) tools.Source {
	client := httptool.New(cfg)
	return tools.Configured(cfg, func(ctx context.Context, call tools.Call) (tools.Result, error) {
		text, err := client.With(call, call.Config.Limits.FileBytes()).Run(ctx, call.Vars(), call.Key())
		return tools.Result{Text: text}, err
	})
}

// outages returns the entries whose server is down, each with why.
func (b *toolbox) outages() map[string]error {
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
