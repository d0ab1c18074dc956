package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spool-bot/spool/internal/store"
)

// migrations holds a file for each version of the schema. One that has been released never changes.
//
//go:embed migrations/*.sql
var migrations embed.FS

var errOlderNodes = errors.New("its schema must be upgraded, but nodes of an older Spool are using it: stop them all first")

// migrate brings the schema up to date in one transaction, so that a crash leaves it as it was.
// If the database has no store yet, it makes one only if create is set.
func (s *Store) migrate(ctx context.Context, create bool) error {
	// The connections of a node that has just been killed can outlast it by a moment.
	deadline := time.Now().Add(briefTimeout)
	for {
		err := s.run(ctx, ctx, s.pool, func(t *tx) {
			t.exec(`BEGIN`)
			t.migrate(create)
			t.exec(`COMMIT`)
		})
		if !errors.Is(err, errOlderNodes) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(reconnectAfter)
	}
}

func (t *tx) migrate(create bool) {
	files, _ := fs.Glob(migrations, "migrations/*.sql") // The pattern is valid.
	// Nodes that start together take turns here.
	t.exec(`SELECT pg_advisory_xact_lock($1)`, lockKey("\x00schema"))
	var version int
	hasStore := t.scan(`SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'spool_schema'`, nil)
	if hasStore {
		t.scan(`SELECT version FROM spool_schema`, nil, &version)
	}
	switch {
	case t.err != nil || version == len(files):
		return
	case version > len(files):
		t.fail(fmt.Errorf("its schema has version %d, and this version of Spool knows %d: use a newer one", version, len(files)))
		return
	case hasStore:
		t.refuseRunningNodes()
	case create:
		t.script(`CREATE TABLE spool_schema (version integer NOT NULL); INSERT INTO spool_schema VALUES (0)`)
	default:
		t.fail(errors.New("there is no store in it: spool serve or spool migrate makes one"))
	}
	for ; version < len(files) && t.err == nil; version++ {
		script, err := migrations.ReadFile(files[version])
		t.fail(err)
		t.script(string(script))
		if version == 1 {
			t.moveReminders()
		}
		if t.err != nil {
			t.err = fmt.Errorf("migrate to version %d: %w", version+1, t.err)
		}
	}
	t.exec(`UPDATE spool_schema SET version = $1`, len(files))
}

// script runs several statements at once, which a batch cannot do.
func (t *tx) script(sql string) {
	t.flush()
	if t.err == nil {
		_, t.err = t.conn.Exec(t.ctx, sql)
	}
}

// refuseRunningNodes fails if a node has both a lease and a connection. It would go on
// writing in the old format, and nothing would read what it wrote.
func (t *tx) refuseRunningNodes() {
	running := t.scan(`SELECT FROM nodes, pg_stat_activity
		WHERE expires > now() AND application_name = convert_from($1, 'UTF8') || id LIMIT 1`, args{applicationPrefix})
	if running {
		t.fail(errOlderNodes)
	}
}

// moveReminders makes records of the reminders that version 1 kept in the table state.
func (t *tx) moveReminders() {
	entries := map[string]string{}
	for _, prefix := range []string{store.Format1Reminder, store.Format1Cursor} {
		t.eachNote(prefix, func(key, value string) { entries[key] = value })
	}
	t.flush()
	moved, obsolete := store.UpgradeReminders(entries)
	for _, r := range moved {
		t.putRecord(r)
	}
	for _, key := range obsolete {
		t.exec(`DELETE FROM state WHERE key = $1`, key)
	}
	t.flush()
}
