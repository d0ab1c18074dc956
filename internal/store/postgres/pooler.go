package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

var errSharedSessions = errors.New("database_url leads to a pooler that shares sessions between connections, such as PgBouncer in transaction or statement mode. " +
	"Spool needs its own, for LISTEN, settings and prepared statements: connect directly, or set pool_mode = session")

// refuseSharedSessions fails unless each connection keeps one session of the server to itself.
// It leaves nothing behind in a session, which may be another program's next.
func refuseSharedSessions(ctx context.Context, cfg *pgx.ConnConfig) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	first, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return err
	}
	defer first.Close(ctx)
	second, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return err
	}
	defer second.Close(ctx)

	// A pooler that hands out the session used last gives both connections the same.
	// One that takes its sessions in turn gives a connection a new one.
	owners := map[int64]*pgx.Conn{}
	for _, conn := range []*pgx.Conn{first, first, second, second, first, second} {
		var session int64
		err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&session)
		if err != nil {
			return err
		}
		owner, seen := owners[session]
		owners[session] = conn
		if seen && owner != conn || len(owners) > 2 {
			return errSharedSessions
		}
	}
	return nil
}
