package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/store/bolt"
)

// Compact rids the file of the daemon's store of erased text, and tells its size before and after.
func Compact(ctx context.Context, cfg *config.Config, out io.Writer) error {
	if clustered(cfg) {
		return errors.New(`the store is in PostgreSQL, which compacts its own files. Stop the nodes, as it locks each table. Then, with database_url in $DATABASE_URL:
  psql --dbname="$DATABASE_URL" --command='VACUUM (FULL, ANALYZE)'
Leave search_path and pool_* out of that URL. The write-ahead log, its archives and base backups keep erased text for as long as you keep them`)
	}
	return compactFile(ctx, StorePath(cfg), "the daemon", out)
}

// CompactChat is [Compact] for the store of spool chat.
func CompactChat(ctx context.Context, cfg *config.Config, out io.Writer) error {
	return compactFile(ctx, ChatStorePath(cfg), "spool chat", out)
}

// compactFile names holder as the process to stop if the file is in use.
func compactFile(ctx context.Context, path, holder string, out io.Writer) error {
	before, after, err := bolt.Compact(ctx, path)
	if errors.Is(err, bolt.ErrLocked) {
		return fmt.Errorf("compact %s: %w: stop %s first", path, err, holder)
	} else if err != nil {
		return fmt.Errorf("compact %s: %w", path, err)
	}
	size := func(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
	_, err = fmt.Fprintf(out, "Compacted %s from %s to %s. It no longer holds erased text.\n", path, size(before), size(after))
	return err
}
