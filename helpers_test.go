package spool_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spool-bot/spool"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeConfig writes a spool.yaml into a new folder, and returns its path.
func writeConfig(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "spool.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run runs a command line, checks its exit status, and returns all that it printed.
func run(t *testing.T, kinds []spool.Kind, wantStatus int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	status := spool.Program{Kinds: kinds, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr}.Run(t.Context(), args...)
	printed := stdout.String() + stderr.String()
	if status != wantStatus {
		t.Fatalf("%q exits with %d, want %d:\n%s", args, status, wantStatus, printed)
	}
	return printed
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
