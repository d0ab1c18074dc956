// Package backup packs what a data folder holds that cannot be rebuilt, and puts it back.
//
// A backup is a tar file under gzip, whose checksum covers all of it. Its first
// entry is the manifest, and the others have the names that they have in the folder.
package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"
)

// format is the version of the archive's layout. The store in it has its own.
const format = 1

const (
	manifestName   = "spool-backup.json"
	storeName      = "spool.db"
	workspacesName = "workspaces"
	tokenName      = "console-token"

	// removedSuffix ends the name of an erased thread's workspace while it is being removed, and after a removal that failed.
	removedSuffix = ".removed"

	// maxPath is the most bytes in an entry's name.
	maxPath = 4096
)

// ErrNotBackup reports a file that does not start as a backup does.
var ErrNotBackup = errors.New("it is not a backup that spool backup wrote")

// manifest describes a backup. Its JSON names are part of the format.
type manifest struct {
	Format int       `json:"format"`
	Made   time.Time `json:"made"`
}

// reader is a backup whose manifest has been read.
type reader struct {
	manifest
	*tar.Reader
	unzipped io.Reader
}

func newReader(in io.Reader) (*reader, error) {
	unzipped, err := gzip.NewReader(bufio.NewReaderSize(in, 1<<16))
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, ErrNotBackup
	} else if err != nil {
		return nil, err
	}
	r := &reader{Reader: tar.NewReader(unzipped), unzipped: unzipped}
	first, err := r.Next()
	switch {
	case errors.Is(err, tar.ErrHeader), errors.Is(err, io.EOF), err == nil && first.Name != manifestName:
		return nil, ErrNotBackup
	case err != nil:
		return nil, damaged(err)
	}
	if err := json.NewDecoder(io.LimitReader(r, 1<<16)).Decode(&r.manifest); err != nil {
		return nil, damaged(err)
	}
	if r.Format != format {
		return nil, fmt.Errorf("it has format %d, and this version of Spool reads format %d: use a newer one", r.Format, format)
	}
	return r, nil
}

func damaged(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it was cut short")
	}
	return fmt.Errorf("it is damaged: %w", err)
}

// interruptible is a reader that fails once its context has ended.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.Reader.Read(p)
}

// syncFolder makes the names in a folder survive a power cut.
func syncFolder(open func(string) (*os.File, error), name string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
