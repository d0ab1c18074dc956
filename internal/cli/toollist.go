package cli

import (
	"log/slog"

	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/trial"
)

type toolListCmd struct {
	Entry string `arg:"" optional:"" help:"An entry under tools. Default: all of them."`
}

func (c toolListCmd) Run(e *env) error {
	cfg, _, err := e.load()
	if err != nil {
		return err
	}
	// The list itself says what the log would warn of.
	log := app.NewLogger(cfg, e.err, slog.LevelError)
	return scrubbed(cfg, trial.ListTools(e.ctx, e.kinds, cfg, c.Entry, e.out, log))
}
