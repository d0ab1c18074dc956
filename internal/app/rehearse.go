package app

import (
	"context"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/tools"
	"github.com/spool-bot/spool/internal/agents"
	"github.com/spool-bot/spool/internal/rehearsal"
)

// Rehearse implements [rehearsal.Stage]. It starts no listener and no schedule.
func Rehearse(ctx context.Context, cast rehearsal.Cast, play func()) error {
	a := newApp(cast.Store, NewLogger(cast.Config, cast.Log, rehearsal.LogLevel))
	// Its tools are offered as the real ones are, but nothing starts their services.
	idle := agents.NewBuilder(agents.Options{Config: cast.Config, Store: a.store, Log: a.log, Venue: channelSet{}.venue})
	a.intercept = func(entry *config.Tool, own func() tools.Source) tools.Source {
		switch {
		case cast.Allowed(entry):
			return own()
		case entry.MCP != nil:
			return cast.Declared[entry.Name]
		}
		return idle.Entry(entry, nil)
	}
	g := a.build(cast.Config, cast.Platforms, nil)
	g.setup.Intercept = cast.Intercept
	a.current, g.scheduler = g, nil // Reminders can be set, and never fall due.
	awaitServers := g.builder.FirstAttempts()

	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- a.run(ctx) }()
	awaitServers(ctx)
	play()
	stop()
	return <-ended
}
