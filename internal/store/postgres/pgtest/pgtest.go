// Package pgtest gives tests a real PostgreSQL server.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// URL returns the address of an empty schema, the test's own, on the server that
// POSTGRES_URL names. Without one the test is skipped, or in CI fails.
func URL(t testing.TB) string {
	t.Helper()
	server := os.Getenv("POSTGRES_URL")
	if server == "" {
		lacking(t, "set POSTGRES_URL to a PostgreSQL database in which tests may create schemas")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("POSTGRES_URL is not a URL")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return address.String()
}

func lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// Exec runs statements on a connection of their own. Given somewhere to put it, it scans the one row of a query.
func Exec(t testing.TB, url, sql string, columns ...any) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // It is used in clean-ups too.
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if len(columns) > 0 {
		err = conn.QueryRow(ctx, sql).Scan(columns...)
	} else {
		_, err = conn.Exec(ctx, sql)
	}
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}
