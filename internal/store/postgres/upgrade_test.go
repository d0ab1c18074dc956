package postgres

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
	"github.com/spool-bot/spool/internal/store/storetest"
)

// version1 returns the URL of a store whose schema has version 1.
func version1(t *testing.T) string {
	url := pgtest.URL(t)
	script, err := migrations.ReadFile("migrations/001_initial.sql")
	check(t, err)
	sql := string(script) + `CREATE TABLE spool_schema (version integer NOT NULL); INSERT INTO spool_schema VALUES (1);`
	for key, value := range storetest.Format1State() {
		sql += fmt.Sprintf(`INSERT INTO state VALUES ('\x%x', '\x%x');`, key, value)
	}
	pgtest.Exec(t, url, sql)
	return url
}

func TestNodesThatStartTogetherUpgradeOnce(t *testing.T) {
	url := version1(t)
	var nodes errgroup.Group
	for range 4 {
		nodes.Go(func() error {
			s, err := Open(t.Context(), options(url))
			if err != nil {
				return err
			}
			t.Cleanup(func() { check(t, s.Close()) })
			return s.Resume(t.Context())
		})
	}
	check(t, nodes.Wait())
	storetest.WantUpgraded(t, open(t, url))
}

func TestACommandUpgradesAStoreButAProbeDoesNot(t *testing.T) {
	o := options(version1(t))
	for range 2 {
		current, err := Probe(t.Context(), o)
		check(t, err)
		equal(t, "up to date", current, false)
	}
	o.Existing = true
	s, err := Open(t.Context(), o)
	check(t, err)
	defer s.Close()
	storetest.WantUpgraded(t, s)
}

func TestAnUpgradeThatFailsAtItsEndCanBeRepeated(t *testing.T) {
	url := version1(t)
	pgtest.Exec(t, url, `ALTER TABLE spool_schema ADD CONSTRAINT stuck CHECK (version = 1)`)
	_, err := Open(t.Context(), options(url))
	failsWith(t, err, "stuck")
	pgtest.Exec(t, url, `ALTER TABLE spool_schema DROP CONSTRAINT stuck`)
	storetest.WantUpgraded(t, open(t, url))
}

func TestAnUpgradeWaitsForTheOlderNodesToStop(t *testing.T) {
	url := version1(t)
	older, err := pgx.Connect(t.Context(), url)
	check(t, err)
	_, err = older.Exec(t.Context(), `SELECT set_config('application_name', 'spool ' || pg_backend_pid(), false);
		INSERT INTO nodes VALUES (pg_backend_pid(), now() + '1 hour')`)
	check(t, err)
	_, err = Open(t.Context(), options(url))
	failsWith(t, err, "stop them all first")

	// A node that was killed leaves its lease behind.
	check(t, older.Close(t.Context()))
	storetest.WantUpgraded(t, open(t, url))
}
