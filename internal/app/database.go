package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/inspect"
	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
	"github.com/spool-bot/spool/internal/store/postgres"
)

func clustered(cfg *config.Config) bool { return cfg.DatabaseURL.Reveal() != "" }

func databaseOptions(cfg *config.Config, log *slog.Logger) postgres.Options {
	return postgres.Options{URL: cfg.DatabaseURL.Reveal(), Lease: cfg.Cluster.Lease, Log: log}
}

// OpenStore opens the daemon's store.
func OpenStore(ctx context.Context, cfg *config.Config, log *slog.Logger) (store.Store, error) {
	if !clustered(cfg) {
		return openBolt(ctx, cfg, log)
	}
	return postgres.Open(ctx, databaseOptions(cfg, log))
}

// Inspect runs a command on the daemon's store, whether or not a daemon is running.
func Inspect(ctx context.Context, cfg *config.Config, c inspect.Command, out io.Writer) error {
	if !clustered(cfg) {
		return inspect.Run(ctx, StorePath(cfg), cfg.Timezone, c, out)
	}
	o := databaseOptions(cfg, slog.New(slog.DiscardHandler))
	o.Existing = true
	st, err := postgres.Open(ctx, o)
	if err != nil {
		return err
	}
	return errors.Join(inspect.RunOn(ctx, st, cfg.DataDir, cfg.Timezone, c, out), st.Close())
}

// Migrate copies the bbolt store at path into the config's database, and tells how that goes.
func Migrate(ctx context.Context, cfg *config.Config, path string, out io.Writer) (err error) {
	if !clustered(cfg) {
		return errors.New("there is no database to copy into: set database_url")
	}
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no store to copy: %w", err)
	}
	from, err := bolt.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	to, err := postgres.Open(ctx, databaseOptions(cfg, slog.New(slog.DiscardHandler)))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, to.Close()) }()

	var told time.Time
	census, err := to.Import(ctx, from, func(copied, total int) {
		if copied == total || time.Since(told) > time.Second {
			told = time.Now()
			_, _ = fmt.Fprintf(out, "copied %d of %d records\n", copied, total)
		}
	})
	if err != nil {
		return err
	}
	for _, kind := range slices.Sorted(maps.Keys(census)) {
		_, _ = fmt.Fprintf(out, "%10d %s\n", census[kind], kind)
	}
	_, err = fmt.Fprintf(out, "The counts agree. %s keeps its contents, and is no longer used.\n", path)
	return err
}
