//go:build unix

package pgtest

import (
	"bufio"
	"io"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Server is a PostgreSQL server of a test's own, on a socket, which the test may stop and start.
type Server struct {
	URL string

	t        testing.TB
	bin, dir string
	as       *syscall.SysProcAttr
	running  *exec.Cmd
}

// NewServer starts one. It needs the server's programs, and like [URL] is skipped without POSTGRES_URL.
func NewServer(t testing.TB) *Server {
	t.Helper()
	if os.Getenv("POSTGRES_URL") == "" {
		lacking(t, "set POSTGRES_URL to run the tests that use PostgreSQL")
	}
	initdb, err := exec.LookPath("initdb")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); err != nil && debian != nil {
		initdb = debian[len(debian)-1]
	} else if err != nil {
		lacking(t, "PostgreSQL's initdb is not on the PATH")
	}
	s := &Server{t: t, bin: filepath.Dir(initdb)}
	s.dir, err = os.MkdirTemp("", "spool-pg") //nolint:usetesting // A socket's path must be short, and within reach of another user.
	s.check(err)
	t.Cleanup(func() {
		s.Crash()
		s.check(os.RemoveAll(s.dir))
	})
	if os.Geteuid() == 0 { // The server refuses to run as root.
		nobody, err := user.Lookup("nobody")
		s.check(err)
		id, err := strconv.ParseUint(nobody.Uid, 10, 31)
		s.check(err)
		s.check(os.Chown(s.dir, int(id), -1))
		s.as = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}}
	}
	if out, err := s.command("initdb", "--no-sync", "--no-locale", "-A", "trust", "-U", "spool").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	s.URL = "postgres://spool@/postgres?port=5432&host=" + url.QueryEscape(s.dir)
	s.Start()
	return s
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), append(args, "-D", "data")...) //nolint:gosec,noctx // They are the server's own programs, and the test's clean-up ends them.
	cmd.Dir, cmd.SysProcAttr = s.dir, s.as
	return cmd
}

// Start starts the server, and returns once it takes connections.
func (s *Server) Start() {
	s.t.Helper()
	cmd := s.command("postgres", "-k", s.dir, "-p", "5432", "-c", "listen_addresses=", "-c", "fsync=off")
	log, err := cmd.StderrPipe()
	s.check(err)
	s.check(cmd.Start())
	s.running = cmd
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		if strings.Contains(lines.Text(), "ready to accept connections") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	s.t.Fatalf("the server has ended:\n%s", &said)
}

// Crash ends the server without a checkpoint, so that the next start recovers from its log.
func (s *Server) Crash() {
	if s.running != nil {
		s.check(s.running.Process.Signal(syscall.SIGQUIT))
		_ = s.running.Wait()
		s.running = nil
	}
}
