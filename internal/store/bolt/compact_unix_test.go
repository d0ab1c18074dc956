//go:build unix

package bolt

import (
	"os"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"
)

func TestCompactShrinksTheFileBehindALinkAndKeepsItsModeAndOwner(t *testing.T) {
	path, link := tempPath(t), tempPath(t)
	check(t, storeAfterErasure(t, path).Close())
	check(t, os.Symlink(path, link))
	check(t, os.Chmod(path, 0o640))
	if os.Geteuid() == 0 {
		check(t, os.Chown(path, 1234, 5678))
	}
	old, err := os.Stat(path)
	check(t, err)

	before, after, err := Compact(t.Context(), link)
	check(t, err)
	compacted, err := os.Stat(path)
	check(t, err)
	if before != old.Size() || after != compacted.Size() || after >= before {
		t.Errorf("it reports %d and %d bytes, and the file went from %d to %d", before, after, old.Size(), compacted.Size())
	}
	oldOwner, owner := old.Sys().(*syscall.Stat_t), compacted.Sys().(*syscall.Stat_t)
	if compacted.Mode() != old.Mode() || owner.Uid != oldOwner.Uid || owner.Gid != oldOwner.Gid {
		t.Errorf("the file has mode %v, and belongs to %d:%d", compacted.Mode(), owner.Uid, owner.Gid)
	}
	isAloneInItsFolder(t, path)
	holdsOnlyWhatWasKept(t, path)
}

func TestADaemonThatOpenedTheFileBeforeACompactionWritesToTheNewOne(t *testing.T) {
	path := tempPath(t)
	check(t, open(t, path).Close())
	compacted := false
	openThenCompact := func(name string, flag int, mode os.FileMode) (*os.File, error) {
		f, err := os.OpenFile(name, flag, mode)
		check(t, err)
		if !compacted {
			compacted = true
			_, _, err = Compact(t.Context(), path)
		}
		return f, err
	}
	db, err := lock(path, bbolt.Options{OpenFile: openThenCompact})
	check(t, err)
	s := &Store{db: db, writer: startWriter(db, nil)}
	check(t, s.State().Put(t.Context(), "note", "written", 0))
	check(t, s.Close())

	if note, err := open(t, path).State().Get(t.Context(), "note"); note != "written" {
		t.Errorf("the store has %q (%v)", note, err)
	}
}
