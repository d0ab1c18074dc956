package backup

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spool-bot/spool/internal/atomicfile"
)

// Source is what goes into a backup.
type Source struct {
	DataDir string
	// Store is a snapshot of the store, of StoreSize bytes.
	Store     io.Reader
	StoreSize int64
	// Warn is told of each file of a workspace that is left out or incomplete.
	// That fails no backup, or any thread's model could keep all from being made.
	Warn func(name string, cause error)
}

// Write writes a backup. After an error, what it wrote does not pass as one.
func Write(ctx context.Context, out io.Writer, from Source) error {
	buffered := bufio.NewWriterSize(out, 1<<16)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // The level is valid.
	w := &writer{ctx: ctx, tar: tar.NewWriter(zipped), made: time.Now(), warn: from.Warn}
	head, _ := json.Marshal(manifest{format, w.made}) // It is a number and the present.
	if err := w.private(manifestName, bytes.NewReader(head), int64(len(head))); err != nil {
		return err
	}
	if err := w.private(storeName, from.Store, from.StoreSize); err != nil {
		return err
	}
	token, err := os.ReadFile(filepath.Join(from.DataDir, tokenName))
	if err == nil {
		err = w.private(tokenName, bytes.NewReader(token), int64(len(token)))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	workspaces, err := os.OpenRoot(filepath.Join(from.DataDir, workspacesName))
	if err == nil {
		defer workspaces.Close()
		err = w.folder(workspaces, workspacesName)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return err
	}
	return errors.Join(w.tar.Close(), zipped.Close(), buffered.Flush())
}

type writer struct {
	ctx  context.Context
	tar  *tar.Writer
	made time.Time
	warn func(name string, cause error)
}

// private adds a file that only its owner may read.
func (w *writer) private(name string, content io.Reader, size int64) error {
	err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.made})
	if err == nil {
		_, err = io.CopyN(w.tar, interruptible{w.ctx, content}, size)
	}
	if err != nil {
		return fmt.Errorf("pack %s: %w", name, err)
	}
	return nil
}

// leaveOut warns of a file, unless it is simply gone by now.
func (w *writer) leaveOut(name string, cause error) error {
	if e, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = e.Err // Its path is a model's text.
	}
	if !errors.Is(cause, fs.ErrNotExist) {
		w.warn(name, fmt.Errorf("left out: %w", cause))
	}
	return nil
}

// folder adds a folder in which commands may be at work. As each has a root
// of its own, a link that takes a file's place leads into no other workspace.
func (w *writer) folder(dir *os.Root, name string) error {
	if err := w.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o700, ModTime: w.made}); err != nil {
		return err
	}
	listing, err := dir.Open(".")
	if err != nil {
		return w.leaveOut(name, err)
	}
	children, err := listing.Readdirnames(0)
	_ = listing.Close()
	if err != nil {
		return w.leaveOut(name, err)
	}
	slices.Sort(children)
	for _, child := range children {
		if w.ctx.Err() != nil {
			return context.Cause(w.ctx)
		}
		if err := w.entry(dir, name+"/"+child); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) entry(dir *os.Root, name string) error {
	base := path.Base(name)
	info, err := dir.Lstat(base)
	switch {
	case err != nil:
		return w.leaveOut(name, err)
	case !inWorkspace(name) && strings.HasSuffix(name, removedSuffix):
		return nil
	case len(name) > maxPath:
		return w.leaveOut(name, fmt.Errorf("its path is longer than %d bytes", maxPath))
	case info.IsDir():
		// The suffix makes it fail, not wait, if a pipe has taken the folder's place.
		inner, err := dir.OpenRoot(base + "/.")
		if err != nil {
			return w.leaveOut(name, err)
		}
		defer inner.Close()
		return w.folder(inner, name)
	case info.Mode().IsRegular():
		return w.file(dir, name)
	case info.Mode()&fs.ModeSymlink != 0 && inWorkspace(name):
		target, err := dir.Readlink(base)
		if err != nil {
			return w.leaveOut(name, err)
		}
		return w.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777, ModTime: info.ModTime()})
	}
	return w.leaveOut(name, errSpecial)
}

var errSpecial = errors.New("it is neither a file nor a folder")

// inWorkspace reports whether an entry lies within a thread's folder, where a link is followed no further than that folder.
func inWorkspace(name string) bool { return len(path.Dir(name)) > len(workspacesName) }

func (w *writer) file(dir *os.Root, name string) error {
	f, err := dir.OpenFile(path.Base(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return w.leaveOut(name, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errSpecial
	}
	if err != nil {
		return w.leaveOut(name, err)
	}
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)}); err != nil {
		return err
	}
	copied, err := io.CopyN(w.tar, interruptible{w.ctx, f}, info.Size())
	if errors.Is(err, io.EOF) {
		w.warn(name, errors.New("shrank while it was read, and ends in zeros"))
		_, err = io.CopyN(w.tar, zeros{}, info.Size()-copied)
	}
	return err
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// Save has write fill a file that only its owner can read, and gives it its name
// once all of it is on the disk. It replaces an earlier backup, and nothing else.
func Save(name string, write func(io.Writer) error) error {
	if err := replaceable(name); err != nil {
		return err
	}
	if err := atomicfile.Write(name, 0o600, write); err != nil {
		return err
	}
	return syncFolder(os.Open, filepath.Dir(name))
}

func replaceable(name string) error {
	info, err := os.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file: name one, or - for standard output", name)
	case info.Size() == 0:
		return nil
	}
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := newReader(f); errors.Is(err, ErrNotBackup) {
		return fmt.Errorf("%s exists and is not a backup: choose another name", name)
	}
	return nil
}
