package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
	"github.com/spool-bot/spool/core/tools"
)

const (
	// mountPoint is where a command finds the folder.
	mountPoint = "/workspace"

	dirMode, fileMode = 0o700, 0o600
)

// folder is a thread's folder, opened for one agent.
type folder struct {
	// call is the one that has opened it.
	call tools.Call
	// Root is the agent's part of it.
	*os.Root
	// whole is all of it, which is what the quota counts.
	whole    *os.Root
	thread   chat.ThreadID
	lineage  []string
	changing *sync.Mutex
}

// base returns the parent of the threads' folders. The terminal has its own, as it has its own store.
func base(dataDir string, terminal bool) string {
	if terminal {
		return filepath.Join(dataDir, "chat-workspaces")
	}
	return filepath.Join(dataDir, "workspaces")
}

// Path returns where a thread's folder is, or would be.
func Path(dataDir string, thread chat.ThreadID) string {
	return filepath.Join(base(dataDir, chat.ParseAddress(string(thread)).Channel == config.Terminal), folderName(thread))
}

// folderName is a thread's id as far as any file system takes it, for people, and a hash that makes it unique.
func folderName(thread chat.ThreadID) string {
	readable := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, chat.Prefix(string(thread), 64))
	sum := sha256.Sum256([]byte(thread))
	return fmt.Sprintf("%s-%x", readable, sum[:12])
}

// open makes the folder if need be, and marks it as used now.
func (h *Host) open(thread chat.ThreadID, lineage []string) (*folder, error) {
	path := Path(h.dataDir, thread)
	if err := os.Chtimes(path, time.Time{}, time.Now()); errors.Is(err, fs.ErrNotExist) {
		h.processes.forget(thread) // They are from before the thread was erased.
	}
	if err := os.MkdirAll(path, dirMode); err != nil {
		return nil, err
	}
	if err := os.Chmod(path, dirMode); err != nil { // A command may have locked its owner out.
		return nil, err
	}
	whole, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	f := &folder{whole: whole, thread: thread, lineage: lineage, changing: &h.changing[int(sha256.Sum256([]byte(thread))[0])%len(h.changing)]}
	part := filepath.Join(append([]string{"."}, lineage...)...)
	if err = whole.MkdirAll(part, dirMode); err == nil {
		f.Root, err = whole.OpenRoot(part)
	}
	if err != nil {
		return nil, errors.Join(err, whole.Close())
	}
	return f, nil
}

func (f *folder) close() {
	_ = f.Close()
	_ = f.whole.Close()
}

// local turns a model's path into one for a Root. It only words the refusal well: the Root is what confines.
func local(path string) (string, error) {
	if path == "/" || path == mountPoint {
		return ".", nil
	}
	name := filepath.Clean(strings.TrimPrefix(path, mountPoint+"/"))
	if !filepath.IsLocal(name) {
		return "", tools.Fail("outside_workspace", fmt.Sprintf("%.300q is outside the workspace: use a relative path.", path))
	}
	return name, nil
}

// openFile opens a regular file. It does not wait on a pipe that a command has left in its place.
func (f *folder) openFile(name string, flag int) (*os.File, fs.FileInfo, error) {
	file, err := f.OpenFile(name, flag|syscall.O_NONBLOCK, fileMode)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = notA("file", name, info)
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func kind(info fs.FileInfo) string {
	switch info.Mode().Type() {
	case 0:
		return "file"
	case fs.ModeDir:
		return "folder"
	case fs.ModeSymlink:
		return "link"
	}
	return "special file"
}

func notA(wanted, name string, info fs.FileInfo) error {
	return tools.Fail("wrong_type", fmt.Sprintf("%s is a %s, not a %s.", name, kind(info), wanted))
}

// children returns the names in a folder, in no order.
func children(root *os.Root, name string) ([]string, error) {
	dir, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

// maxDepth is how deep folders may nest. It bounds the descriptors that a walk holds.
const maxDepth = 100

var errTooDeep = tools.Fail("quota_exceeded", fmt.Sprintf("Folders are nested more than %d deep.", maxDepth))

// walk visits a path and all below it, parents first, and follows no link.
// It gives the owner back the folders that a command has closed, which would
// otherwise hide from the quota and resist removal.
func walk(root *os.Root, name string, visit func(path string, info fs.FileInfo) error) error {
	var step func(parent *os.Root, name, path string, depth int) error
	step = func(parent *os.Root, name, path string, depth int) error {
		info, err := parent.Lstat(name)
		if err != nil {
			return err
		}
		if err := visit(path, info); err != nil || !info.IsDir() {
			return err
		} else if depth > maxDepth {
			return errTooDeep
		}
		if mode := info.Mode().Perm(); mode&dirMode != dirMode {
			_ = parent.Chmod(name, mode|dirMode) // If it matters, the next step fails.
		}
		dir, err := parent.OpenRoot(name)
		if err != nil {
			return err
		}
		defer dir.Close()
		names, err := children(dir, ".")
		for _, child := range names {
			// What a command removes meanwhile is not missed.
			if err := step(dir, child, filepath.Join(path, child), depth+1); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return err
	}
	return step(root, name, name, 0)
}

// removeAll is [os.Root.RemoveAll], whatever the modes of the folders are.
func removeAll(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	_ = walk(root, name, func(string, fs.FileInfo) error { return nil })
	return root.RemoveAll(name)
}
