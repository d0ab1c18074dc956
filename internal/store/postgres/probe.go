package postgres

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Probe reports whether the database holds a store that is up to date, and fails if [Open]
// could neither use nor make one. It changes nothing, and does not join the cluster.
func Probe(ctx context.Context, o Options) (current bool, err error) {
	if behind, err := isBehind(ctx, o.URL); behind || err != nil {
		return false, err
	}
	o.Existing = true
	s, err := Open(ctx, o)
	if err != nil {
		return false, err
	}
	return true, errors.Join(s.Health(ctx), s.Close())
}

// isBehind reports a schema that is still to be made or changed, and fails if that is not allowed.
func isBehind(ctx context.Context, url string) (bool, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return false, nil // Open words this error without quoting the URL.
	}
	cfg.ConnConfig.ConnectTimeout = cmp.Or(cfg.ConnConfig.ConnectTimeout, connectTimeout)
	if err := refuseSharedSessions(ctx, cfg.ConnConfig); err != nil {
		return false, err
	}
	conn, err := pgx.ConnectConfig(ctx, cfg.ConnConfig)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var hasStore, mayCreate, readOnly bool
	var version int
	err = conn.QueryRow(ctx, `SELECT
		EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'spool_schema'),
		coalesce(has_schema_privilege(current_schema(), 'CREATE'), false),
		current_setting('transaction_read_only')::boolean`).Scan(&hasStore, &mayCreate, &readOnly)
	if err == nil && hasStore {
		err = conn.QueryRow(ctx, `SELECT version FROM spool_schema`).Scan(&version)
	}
	files, _ := fs.Glob(migrations, "migrations/*.sql") // The pattern is valid.
	switch {
	case err != nil || version >= len(files):
		return false, err
	case readOnly:
		return true, errors.New("the database is read-only")
	case !mayCreate:
		return true, errors.New("its search_path names no schema in which this role may create tables")
	}
	return true, nil
}
