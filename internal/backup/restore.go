package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// stagingName is the folder in which a backup is verified. It is on the store's file system, so that a rename puts it in place.
const stagingName = ".restoring"

// Target is where and how a backup is put back.
type Target struct {
	DataDir string
	// Replace allows what is there to be set aside.
	Replace bool
	// Prepare may change the verified store at path, before it takes its place. No daemon has run since before the call.
	Prepare func(path string) error
}

// Restore verifies a backup, and only then puts it in place. It returns the folder with what it set aside, if anything.
func Restore(ctx context.Context, in io.Reader, to Target) (contents Contents, aside string, err error) {
	r, err := newReader(interruptible{ctx, in})
	if err != nil {
		return contents, "", err
	}
	unlock, err := lockStore(to.DataDir)
	if err != nil {
		return contents, "", err
	}
	defer unlock()
	old := present(to.DataDir)
	if len(old) > 0 && !to.Replace {
		return contents, "", fmt.Errorf("there is %s already: add --replace to set it aside", filepath.Join(to.DataDir, old[len(old)-1]))
	}
	staging := filepath.Join(to.DataDir, stagingName)
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o700)); err != nil {
		return contents, "", err
	}
	defer os.RemoveAll(staging)
	contents, err = r.unpack(ctx, staging)
	if err != nil {
		return contents, "", err
	}
	if err := to.Prepare(filepath.Join(staging, storeName)); err != nil {
		return contents, "", err
	}
	if runtime.GOOS == "windows" {
		unlock() // It renames no file that is open, and that goes for a daemon's too.
	}
	if len(old) > 0 {
		aside, err = setAside(to.DataDir, old)
		if err != nil {
			return contents, "", err
		}
	}
	for _, name := range present(staging) {
		if err := os.Rename(filepath.Join(staging, name), filepath.Join(to.DataDir, name)); err != nil {
			return contents, aside, err
		}
	}
	return contents, aside, syncFolder(os.Open, to.DataDir)
}

// present lists the parts of a backup that a folder has. The store is last, so that it is replaced only once the others are.
func present(dir string) []string {
	return slices.DeleteFunc([]string{workspacesName, tokenName, storeName}, func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return errors.Is(err, fs.ErrNotExist) || err == nil && name == storeName && info.Size() == 0
	})
}

// lockStore takes the lock that a daemon takes, without reading a store that may be past reading.
// Where there is none, an empty one stands in until it is unlocked.
func lockStore(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, storeName))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another spool process is using %s: stop it first", lock.Path())
	}
	return func() {
		if !slices.Contains(present(dir), storeName) {
			_ = os.Remove(lock.Path())
		}
		_ = lock.Close()
	}, nil
}

// setAside moves parts into a new folder, all or none.
func setAside(dir string, names []string) (string, error) {
	aside, err := os.MkdirTemp(dir, "replaced-"+time.Now().Format("20060102-150405")+"-")
	if err != nil {
		return "", err
	}
	for i, name := range names {
		from, to := filepath.Join(dir, name), filepath.Join(aside, name)
		// Where it can, the store keeps its name and lock until the new one takes them: a daemon that found none would start afresh.
		if name == storeName && os.Link(from, to) == nil {
			continue
		}
		if err := os.Rename(from, to); err != nil {
			for _, moved := range names[:i] {
				err = errors.Join(err, os.Rename(filepath.Join(aside, moved), filepath.Join(dir, moved)))
			}
			return "", errors.Join(fmt.Errorf("set %s aside (if it is a volume, unmount it first): %w", name, err), os.Remove(aside))
		}
	}
	return aside, errors.Join(syncFolder(os.Open, aside), syncFolder(os.Open, dir))
}
