package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
)

// migrations holds a file for each version of the schema. One that has been released never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the schema up to date in one transaction or, unless it may, fails if it is not.
func migrate(ctx context.Context, t pgx.Tx, may bool) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	// Nodes that start together take turns here.
	if _, err := t.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, lockKey("\x00schema")); err != nil {
		return err
	}
	var version int
	var laidOut bool
	err = t.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'spool_schema')`).Scan(&laidOut)
	if err == nil && laidOut {
		err = t.QueryRow(ctx, `SELECT version FROM spool_schema`).Scan(&version)
	}
	switch {
	case err != nil || version == len(files):
		return err
	case version > len(files):
		return fmt.Errorf("its schema has version %d, and this version of Spool knows %d: use a newer one", version, len(files))
	case !may && !laidOut:
		return errors.New("there is no store in it: spool serve or spool migrate makes one")
	case !may:
		return fmt.Errorf("its schema has version %d, and this version of Spool reads %d: spool serve brings it up to date", version, len(files))
	case !laidOut:
		if _, err := t.Exec(ctx, `CREATE TABLE spool_schema (version integer NOT NULL); INSERT INTO spool_schema VALUES (0)`); err != nil {
			return err
		}
	}
	for i, name := range files[version:] {
		script, err := migrations.ReadFile(name)
		if err == nil {
			_, err = t.Exec(ctx, string(script))
		}
		if err != nil {
			return fmt.Errorf("migrate to version %d: %w", version+i+1, err)
		}
	}
	_, err = t.Exec(ctx, `UPDATE spool_schema SET version = $1`, len(files))
	return err
}
