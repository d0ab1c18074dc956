package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/atomicfile"
)

// DefaultPath is the config that Spool finds by itself.
const DefaultPath = "spool.yaml"

// open looks at what is there, before anyone has typed anything.
func (w *wizard) open() (err error) {
	if err := w.checkVacant(); err != nil {
		return err
	}
	dir := filepath.Dir(w.Path)
	w.env, err = config.Environment(dir)
	if err != nil {
		return err
	}
	w.dotenv, err = readDotenv(filepath.Join(dir, ".env"))
	return err
}

func (w *wizard) checkVacant() error {
	if filepath.Base(w.Path) == ".env" {
		return errors.New("the config cannot be named .env, which holds its secrets")
	}
	if info, err := os.Stat(w.Path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file: name one, such as %s", w.Path, filepath.Join(w.Path, DefaultPath))
	}
	paths := []string{w.Path}
	if filepath.Base(w.Path) == DefaultPath {
		paths = append(paths, filepath.Join(filepath.Dir(w.Path), "spool.yml")) // The new file would hide it.
	}
	for name := range w.draft.channel.files {
		paths = append(paths, w.beside(name))
	}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil && !w.Force {
			return fmt.Errorf("there is a %s already: try it with spool doctor, or pass --force to replace it", path)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// beside returns the path of a file in the config's folder.
func (w *wizard) beside(name string) string { return filepath.Join(filepath.Dir(w.Path), name) }

// write puts the secrets first, so that no config is left without them.
func (w *wizard) write() error {
	// The files may have been edited while the questions were asked.
	if err := w.open(); err != nil {
		return err
	}
	secrets, err := w.dotenv.with(w.draft.variables(), w.Force)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.Path), 0o750); err != nil {
		return err
	}
	if err := replace(w.dotenv.path, []byte(secrets), 0o600); err != nil {
		return fmt.Errorf("write %s: %w", w.dotenv.path, err)
	}
	for name, data := range w.draft.channel.files {
		if err := replace(w.beside(name), data, 0o644); err != nil {
			return fmt.Errorf("write %s: %w", w.beside(name), err)
		}
	}
	if err := replace(w.Path, w.draft.text(), 0o644); err != nil {
		return fmt.Errorf("write %s: %w", w.Path, err)
	}
	return nil
}

// replace writes a file whole or not at all. A link to it stays a link.
func replace(path string, data []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	return atomicfile.Write(path, mode, atomicfile.Bytes(data))
}
