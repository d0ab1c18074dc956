package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/app"
	"github.com/spool-bot/spool/internal/kind"
	"github.com/spool-bot/spool/internal/resident"
)

// watchEvery is how often --watch reads the config.
const watchEvery = 500 * time.Millisecond

type autoCmd struct{}

func (autoCmd) Run(e *env) error {
	hangups := catchHangups()
	cfg, path, err := e.load()
	if err != nil {
		return err
	}
	if len(cfg.Channels) > 0 {
		return serveCmd{}.serve(e, cfg, path, hangups)
	}
	signal.Stop(hangups)
	return chatCmd{Thread: "default"}.Run(e)
}

type serveCmd struct {
	Watch bool `help:"Reload when the config, its .env or a file that it names changes."`
}

func (serveCmd) Help() string {
	return `SIGHUP reloads the config. A bad one is logged, and the old one stays.

Examples:

  spool serve
  spool serve --watch --config bots/support.yaml`
}

func (c serveCmd) Run(e *env) error {
	hangups := catchHangups()
	cfg, path, err := e.load()
	if err != nil {
		return err
	}
	return c.serve(e, cfg, path, hangups)
}

// catchHangups comes before the config is read: a SIGHUP from then on may mean a newer one, and must not end the process.
func catchHangups() chan os.Signal {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return hangups
}

// Serve runs the daemon until ctx ends. Unlike the command, it touches nothing that belongs to the whole process, and so never reloads.
func Serve(ctx context.Context, kinds kind.Catalog, configPath string, logTo io.Writer) error {
	e := &env{ctx: ctx, kinds: kinds, configPath: configPath, err: logTo}
	cfg, _, err := e.load()
	if err != nil {
		return err
	}
	return e.runDaemon(cfg, e.openLog(cfg), nil)
}

// openLog returns the daemon's log, which starts with the config's warnings.
func (e *env) openLog(cfg *config.Config) *app.Log {
	log := app.NewLog(cfg, e.err, cfg.Log.Level)
	for _, warning := range cfg.Warnings {
		log.Warn(warning)
	}
	return log
}

func (e *env) runDaemon(cfg *config.Config, log *app.Log, reloads <-chan app.Reload) error {
	if err := app.Serve(e.ctx, e.kinds, cfg, log, reloads); err != nil {
		return errors.New(log.Scrub(err.Error()))
	}
	return nil
}

func (c serveCmd) serve(e *env, cfg *config.Config, path string, hangups <-chan os.Signal) error {
	log := e.openLog(cfg)
	slog.SetDefault(log.Logger) // Whatever a library prints is scrubbed too.

	ctx, stop := context.WithCancel(e.ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop()
	reloads, load := make(chan app.Reload), e.reloader(path)
	watchers.Go(func() { reloadOn(ctx, hangups, load, reloads) })
	if c.Watch {
		watchers.Go(func() { app.Watch(ctx, cfg, time.Tick(watchEvery), load, reloads) })
	}
	watchers.Go(func() { resident.Keep(ctx) })
	return e.runDaemon(cfg, log, reloads)
}

// reloader returns what reads the config again. A file that has gone is then an error, and the environment does not stand in for it.
func (e *env) reloader(path string) func() (*config.Config, error) {
	same := *e
	same.configPath = path
	return func() (*config.Config, error) {
		cfg, _, err := same.load()
		return cfg, err
	}
}

func reloadOn(ctx context.Context, signals <-chan os.Signal, load func() (*config.Config, error), to chan<- app.Reload) {
	for {
		select {
		case <-signals:
		case <-ctx.Done():
			return
		}
		cfg, err := load()
		select {
		case to <- app.Reload{Config: cfg, Err: err}:
		case <-ctx.Done():
		}
	}
}
