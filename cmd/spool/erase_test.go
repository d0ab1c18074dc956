//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/fake"
)

func TestErasedTextLeavesBackupsAndThenTheLiveFile(t *testing.T) {
	b := newBot(t, "telegram")
	b.configure("", "", nil)
	b.model.Script(buying)
	d := b.start("serve")
	b.ask(2, "keptword")
	b.tell(1, "buy erasedword")
	b.see(1, "erasedword: done")
	b.stopDaemon(d) // Once it has stopped, the answers are no longer owed.
	d = b.start("serve")

	b.prints("audit", "buyer", "order")
	out, notices := b.run("threads delete chat:"+b.ChatID(fake.DM(1)), "", 0)
	b.holds(notices, "Audit entries to be removed: 2\n", "run: spool compact\n")
	if out != "threads erased from: 1\n" {
		t.Errorf("the output is %q", out)
	}
	b.fails("threads delete chat:none", exitFailure, "no stored thread", "!spool compact")

	isRidOfIt := func(name string, data []byte) {
		t.Helper()
		erased, kept := bytes.Contains(data, []byte("erasedword")), bytes.Contains(data, []byte("keptword"))
		if erased || !kept {
			t.Errorf("%s has the erased text: %v, and the other: %v", name, erased, kept)
		}
	}
	unzippedBackup := func() []byte {
		zipped, _ := b.run("backup -", "", 0)
		unzipped, err := gzip.NewReader(strings.NewReader(zipped))
		b.must(err)
		data, err := io.ReadAll(unzipped)
		b.must(err)
		return data
	}
	isRidOfIt("the running daemon's backup", unzippedBackup())
	b.fails("compact", exitFailure, "stop the daemon first")
	b.stopDaemon(d)
	isRidOfIt("the stopped daemon's backup", unzippedBackup())

	b.prints("compact", "Compacted", "iB to ")
	live, err := os.ReadFile(filepath.Join(b.dir, "data", "spool.db"))
	b.must(err)
	isRidOfIt("the live file", live)
	b.start("serve")
	b.ask(1, "again")
}
