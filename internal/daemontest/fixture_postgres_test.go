package daemontest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestFixtureHasTheMigrationsAsTheyWereReleased(t *testing.T) {
	t.Parallel()
	schemas := schemaVersions(t)
	for _, format := range formats(t) {
		path := filepath.Join(format, "postgres", "schema.sql")
		released, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(schemas, string(released)) {
			t.Errorf("a migration has changed since it was released in %s: undo that, and add a migration", path)
		}
	}
}

// schemaVersions returns, for each version of the schema, the migrations that lead to it.
func schemaVersions(t *testing.T) (schemas []string) {
	t.Helper()
	files, err := filepath.Glob("../store/postgres/migrations/*.sql")
	if err != nil {
		t.Fatal(err)
	}
	schema := "CREATE TABLE spool_schema (version integer NOT NULL);\n"
	for _, file := range files {
		script, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		schema += fmt.Sprintf("\n-- %s\n%s", filepath.Base(file), strings.ReplaceAll(string(script), "\r\n", "\n"))
		schemas = append(schemas, schema)
	}
	return schemas
}

// dumpPostgres writes one snapshot of the running node's database as plain SQL.
func (f fixture) dumpPostgres(folder string) {
	conn, err := pgx.Connect(f.Context(), f.cfg.DatabaseURL.Reveal())
	f.must(err)
	defer conn.Close(f.Context())
	_, err = conn.Exec(f.Context(), `SET bytea_output = escape; SET timezone = UTC; BEGIN ISOLATION LEVEL REPEATABLE READ`)
	f.must(err)
	texts := func(sql string) []string {
		rows, _ := conn.Query(f.Context(), sql) // CollectRows reports its error.
		texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
		f.must(err)
		return texts
	}

	var lines []string
	// Each of these queries lists one table's rows as statements.
	for _, query := range texts(`SELECT format('SELECT %L || concat_ws('', '', %s) || '');'' FROM %I',
			format('INSERT INTO %I OVERRIDING SYSTEM VALUE VALUES (', table_name),
			string_agg(format('quote_nullable(%I)', column_name), ', ' ORDER BY ordinal_position), table_name)
		FROM information_schema.columns WHERE table_schema = current_schema() GROUP BY table_name ORDER BY table_name`) {
		lines = append(lines, texts(query)...)
	}
	lines = append(lines, texts(`SELECT format('SELECT setval(%L, %s);', sequencename, last_value)
		FROM pg_sequences WHERE schemaname = current_schema() AND last_value IS NOT NULL ORDER BY sequencename`)...)
	lines = append(lines, "-- Whatever the clock says, the node has been gone for long.",
		"UPDATE nodes SET expires = 'epoch';", "UPDATE outbox SET home_until = 'epoch';", "UPDATE bookings SET until = 'epoch';", "")

	schemas := schemaVersions(f.T)
	f.must(os.WriteFile(filepath.Join(folder, "schema.sql"), []byte(schemas[len(schemas)-1]), 0o600))
	f.must(os.WriteFile(filepath.Join(folder, "rows.sql"), []byte(strings.Join(lines, "\n")), 0o600))
}
