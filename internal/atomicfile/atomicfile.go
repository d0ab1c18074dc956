// Package atomicfile writes a file so that neither a reader nor a crash ever finds half of it.
//
// It stands in for a library: renameio does not build on Windows, and
// natefinch/atomic can neither set a file's mode nor refuse to replace one.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes or replaces the file at path with what fill writes.
func Write(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	return write(path, mode, fill, os.Rename)
}

// Create is like [Write], but fails with [fs.ErrExist] if the file is there.
// On a file system without hard links it cannot tell, and replaces the file.
func Create(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	return write(path, mode, fill, func(draft, path string) error {
		if err := os.Link(draft, path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		return os.Rename(draft, path)
	})
}

// Bytes returns a fill function that writes data.
func Bytes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// write fills a temporary file beside path, and has publish name it once all of it is on the disk.
func write(path string, mode fs.FileMode, fill func(io.Writer) error, publish func(draft, path string) error) error {
	dir := filepath.Dir(path)
	draft, err := os.CreateTemp(dir, ".spool-draft-*")
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("write in %s: %w", dir, e.Err) // The draft's random name would only confuse.
	} else if err != nil {
		return err
	}
	defer os.Remove(draft.Name())

	err = fill(draft)
	// A draft is private from the start. Some file systems refuse any change of mode.
	if err == nil && mode != 0o600 {
		err = draft.Chmod(mode)
	}
	if err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return publish(draft.Name(), path)
}
