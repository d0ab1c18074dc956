package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	discordwire "github.com/spool-bot/spool/channels/discord"
	slackwire "github.com/spool-bot/spool/channels/slack"
	telegramwire "github.com/spool-bot/spool/channels/telegram"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/inspect"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/shell"
	"github.com/spool-bot/spool/shell/discord"
	"github.com/spool-bot/spool/shell/slack"
	"github.com/spool-bot/spool/shell/telegram"
)

// StorePath returns the file of the daemon's store.
func StorePath(cfg *config.Config) string { return filepath.Join(cfg.DataDir, "spool.db") }

// Serve runs the daemon until ctx ends. It fails if no channel is left.
func Serve(ctx context.Context, cfg *config.Config, log *slog.Logger) error {
	switch {
	case len(cfg.Channels) == 0:
		return errors.New("there is no channel to serve: add one under channels, or set TELEGRAM_BOT_TOKEN, DISCORD_BOT_TOKEN, or SLACK_BOT_TOKEN and SLACK_APP_TOKEN")
	case len(cfg.Models) == 0:
		return errors.New("there is no model: add one under models, or set OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENAI_BASE_URL")
	}
	st, err := openStore(ctx, cfg, log)
	if err != nil {
		return err
	}
	return errors.Join(serve(ctx, cfg, st, log), st.Close())
}

func serve(ctx context.Context, cfg *config.Config, st store.Store, log *slog.Logger) error {
	platforms, site := map[string]shell.Platform{}, newWebServer(cfg, st, log)
	for name, c := range cfg.Channels {
		if c.Web != nil {
			platforms[name] = site.Platform(name)
		} else {
			platforms[name] = platform(c, st.State(), log.With("channel", name))
		}
	}
	a := newApp(cfg, st, platforms, log)
	if cfg.HTTP.Listen != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.HTTP.Listen)
		if err != nil {
			return fmt.Errorf("http.listen: %w", err)
		}
		defer startServer(listener, withWeb(a.routes(), site), log)()
		defer site.Close()
		log.Info("listening", "address", listener.Addr().String())
	}
	if clustered(cfg) {
		log.Info("joining the cluster", "lease", cfg.Cluster.Lease)
	} else if listener, err := inspect.Listen(ctx, StorePath(cfg)); err != nil {
		log.Warn("threads, usage and audit will not work while the daemon runs", "err", err)
	} else {
		defer startServer(listener, inspect.Handler(st, cfg.DataDir, cfg.Timezone), log)()
	}
	log.Info("serving", "channels", slices.Sorted(maps.Keys(cfg.Channels)), "config", cfg.Hash)
	return a.run(ctx)
}

func platform(cfg *config.Channel, state store.State, log *slog.Logger) shell.Platform {
	switch cfg.Type {
	case "slack":
		return slack.New(cfg, slackwire.New(cfg, state, log), log)
	case "discord":
		return discord.New(cfg, discordwire.New(cfg, state, log), log)
	default:
		return telegram.New(cfg, telegramwire.New(cfg, state, log), log)
	}
}

func startServer(listener net.Listener, handler http.Handler, log *slog.Logger) (stop func()) {
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("a listener has stopped", "address", listener.Addr().String(), "err", err)
		}
	})
	return func() {
		_ = server.Close()
		serving.Wait()
	}
}

func (a *app) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", a.ready)
	mux.Handle("/webhooks/{channel}", a.webhooks)
	return mux
}

// ready answers with a line for the store and each channel, and 503 unless all are well.
func (a *app) ready(w http.ResponseWriter, r *http.Request) {
	status, report := http.StatusOK, new(strings.Builder)
	check := func(name string, err error) {
		verdict := "ok"
		if err != nil {
			status, verdict = http.StatusServiceUnavailable, a.cfg.Scrub(err.Error())
		}
		fmt.Fprintf(report, "%s: %s\n", name, verdict)
	}
	check("store", a.store.Health(r.Context()))
	for _, name := range slices.Sorted(maps.Keys(a.channels)) {
		check("channel "+name, a.channels[name].health())
	}
	outages := a.toolbox.outages()
	for _, name := range slices.Sorted(maps.Keys(outages)) {
		fmt.Fprintf(report, "tool %s: %v\n", name, outages[name])
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = fmt.Fprint(w, report)
}
