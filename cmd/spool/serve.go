package main

import (
	"log/slog"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/app"
)

type autoCmd struct{}

func (autoCmd) Run(e *env) error {
	cfg, _, err := e.load()
	if err != nil {
		return err
	}
	if len(cfg.Channels) > 0 {
		return serve(e, cfg)
	}
	return chatCmd{Thread: "default"}.Run(e)
}

type serveCmd struct{}

func (serveCmd) Run(e *env) error {
	cfg, _, err := e.load()
	if err != nil {
		return err
	}
	return serve(e, cfg)
}

func serve(e *env, cfg *config.Config) error {
	log := app.NewLogger(cfg, e.err, cfg.Log.Level)
	slog.SetDefault(log) // Whatever a library prints is scrubbed too.
	for _, warning := range cfg.Warnings {
		log.Warn(warning)
	}
	return scrubbed(cfg, app.Serve(e.ctx, cfg, log))
}
