package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spool-bot/spool/internal/store"
	"github.com/spool-bot/spool/internal/store/bolt"
)

// Contents describes a backup that has been verified.
type Contents struct {
	Made    time.Time
	Records store.Census
	// Files counts those in workspaces.
	Files int
}

// Check verifies a backup as [Restore] does, in a temporary folder.
func Check(ctx context.Context, in io.Reader) (Contents, error) {
	r, err := newReader(interruptible{ctx, in})
	if err != nil {
		return Contents{}, err
	}
	dir, err := os.MkdirTemp("", "spool-backup-")
	if err != nil {
		return Contents{}, err
	}
	contents, err := r.unpack(ctx, dir)
	return contents, errors.Join(err, os.RemoveAll(dir))
}

// unpack fills an empty folder, syncs it, and verifies the store in it.
func (r *reader) unpack(ctx context.Context, dir string) (Contents, error) {
	contents := Contents{Made: r.Made}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return contents, err
	}
	defer root.Close()
	folders := map[string]bool{".": true}
	for {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return contents, damaged(err)
		}
		name := strings.TrimSuffix(h.Name, "/")
		// An entry's parent is a folder that was made here, so nothing is written through a link.
		if !belongs(name, h.Typeflag) || !folders[path.Dir(name)] {
			return contents, fmt.Errorf("it holds %.200q, which has no place in a backup", h.Name)
		}
		switch h.Typeflag {
		case tar.TypeDir:
			folders[name], err = true, root.Mkdir(name, 0o700)
		case tar.TypeSymlink:
			err = root.Symlink(h.Linkname, name)
		default:
			err = r.extract(root, name, h)
		}
		if err != nil {
			return contents, quoted(err)
		}
		if h.Typeflag != tar.TypeDir && inWorkspace(name) {
			contents.Files++
		}
	}
	// The checksum comes last.
	if _, err := io.Copy(io.Discard, r.unzipped); err != nil {
		return contents, damaged(err)
	}
	for name := range folders {
		if err := syncFolder(root.Open, name); err != nil {
			return contents, quoted(err)
		}
	}
	if _, err := root.Stat(storeName); err != nil {
		return contents, errors.New("it holds no store")
	}
	contents.Records, err = bolt.Verify(ctx, filepath.Join(dir, storeName))
	if err != nil {
		return contents, fmt.Errorf("its store: %w", err)
	}
	return contents, nil
}

// belongs reports whether [Write] could have made an entry.
func belongs(name string, kind byte) bool {
	switch {
	case name == storeName, name == tokenName:
		return kind == tar.TypeReg
	case name == workspacesName:
		return kind == tar.TypeDir
	case !strings.HasPrefix(name, workspacesName+"/"), path.Clean(name) != name, len(name) > maxPath:
		return false
	}
	return kind == tar.TypeReg || kind == tar.TypeDir || kind == tar.TypeSymlink && inWorkspace(name)
}

func (r *reader) extract(root *os.Root, name string, h *tar.Header) error {
	mode := fs.FileMode(0o600)
	if inWorkspace(name) {
		mode = h.FileInfo().Mode().Perm()
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(struct{ io.Writer }{f}, r) // Wrapped, so that only the disk's errors have its path.
	if _, disk := errors.AsType[*fs.PathError](err); err != nil && !disk {
		err = damaged(err)
	}
	if err == nil {
		err = root.Chtimes(name, time.Time{}, h.ModTime)
	}
	if err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// quoted makes the path in an error safe to print.
func quoted(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("unpack %.200q: %w", e.Path, e.Err)
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		return fmt.Errorf("unpack %.200q: %w", e.New, e.Err)
	}
	return err
}
