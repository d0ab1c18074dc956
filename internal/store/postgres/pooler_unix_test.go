//go:build unix

package postgres

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/spool-bot/spool/internal/store/postgres/pgtest"
)

// behindPgBouncer starts a PgBouncer on a socket, and returns the URL at which it serves an empty schema.
func behindPgBouncer(t *testing.T, mode string) string {
	const program = "/usr/sbin/pgbouncer"
	server, err := pgx.ParseConfig(pgtest.URL(t))
	check(t, err)
	_, err = os.Stat(program)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("install pgbouncer")
	}
	dir, err := os.MkdirTemp("/tmp", "pooler") //nolint:usetesting // A socket needs a short path, which another user can reach.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o777))
	target := fmt.Sprintf("host=%s port=%d dbname=%s user=%s", server.Host, server.Port, server.Database, server.User)
	if server.Password != "" {
		target += " password=" + server.Password
	}
	settings := filepath.Join(dir, "pgbouncer.ini")
	check(t, os.WriteFile(settings, fmt.Appendf(nil, `[databases]
spool = %s connect_query='SET search_path = %s'
[pgbouncer]
unix_socket_dir = %s
listen_port = 6432
auth_type = any
; The default would also reset the search_path.
server_reset_query = DEALLOCATE ALL
pool_mode = %s
`, target, server.RuntimeParams["search_path"], dir, mode), 0o644))

	arguments := []string{settings}
	if os.Geteuid() == 0 {
		arguments = []string{"-u", "nobody", settings}
	}
	pooler := exec.CommandContext(t.Context(), program, arguments...)
	log, err := pooler.StderrPipe()
	check(t, err)
	check(t, pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() }) // It is killed when the test ends.
	var said string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		said += lines.Text() + "\n"
		if strings.Contains(said, "process up") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return "postgres://spool@/spool?port=6432&host=" + dir
		}
	}
	t.Fatalf("PgBouncer did not start:\n%s", said)
	return ""
}

func TestAPoolerThatSharesSessionsIsRefused(t *testing.T) {
	for _, mode := range []string{"transaction", "statement"} {
		url := behindPgBouncer(t, mode)
		_, err := Probe(t.Context(), options(url))
		failsWith(t, err, "PgBouncer")
		_, err = Open(t.Context(), options(url))
		failsWith(t, err, "PgBouncer")
	}
}

func TestAPoolerInSessionModeIsUsed(t *testing.T) {
	s, err := Open(t.Context(), options(behindPgBouncer(t, "session")))
	check(t, err)
	check(t, s.Resume(t.Context()))
	check(t, s.Health(t.Context()))
	check(t, s.Close())
}
