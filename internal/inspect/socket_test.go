package inspect

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/spool-bot/spool/internal/store/bolt"
)

func (f *fixture) answers() {
	f.t.Helper()
	f.expect(Command{Action: ListThreads, JSON: true, User: "work:bob"}, `{"thread":"work:C1","active":"NOW","turns":1,"unfinished":0}`)
}

func TestALongDataDir(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a way round the limit on a socket's name")
	}
	f := newFixture(t, filepath.Join(t.TempDir(), strings.Repeat("long", 50), strings.Repeat("er", 100)))
	support(f)
	f.serve()
	f.answers()
}

func TestASocketThatAKilledDaemonLeft(t *testing.T) {
	f := newFixture(t, t.TempDir())
	support(f)
	listener, err := Listen(t.Context(), f.path)
	f.ok(err)
	f.ok(listener.Close())
	f.close()
	_, err = os.Stat(filepath.Join(socketDir(f.path), "socket"))
	f.ok(err)
	f.answers()

	next := newFixture(t, filepath.Dir(f.path))
	next.serve()
	next.answers()
}

func TestOnlyTheOwnerReachesTheSocket(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	f := newFixture(t, t.TempDir())
	f.ok(os.Mkdir(socketDir(f.path), 0o755))
	f.serve()
	info, err := os.Stat(socketDir(f.path))
	f.ok(err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("its folder has the mode %v", info.Mode())
	}
}

func TestALockedStoreWithoutASocket(t *testing.T) {
	newFixture(t, t.TempDir()).fails(Command{Action: ListThreads}, bolt.ErrLocked)
}

func TestADaemonThatIsOlderThanTheCommand(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.serve()
	f.fails(Command{Action: "threads rename"}, errors.New(`does not know the command "threads rename"`))
}

func TestReadingCreatesNoStore(t *testing.T) {
	dir := t.TempDir()
	err := Run(t.Context(), filepath.Join(dir, "spool.db"), zone(), Command{Action: ListThreads}, io.Discard)
	if left, _ := os.ReadDir(dir); !errors.Is(err, fs.ErrNotExist) || len(left) > 0 {
		t.Errorf("got the error %v, and the files %v", err, left)
	}
}
