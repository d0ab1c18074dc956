package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/core/chat"
)

// Remove removes a thread's folder, if it has one. Commands that still run in
// it, under whichever [Host], notice that and are killed.
func Remove(dataDir string, thread chat.ThreadID) error { return remove(Path(dataDir, thread)) }

// Prune removes the folders that have not been used within the config's
// retention, unless their thread is among those kept. It reads kept only if there is such a folder.
func Prune(cfg *config.Config, now time.Time, kept iter.Seq2[chat.ThreadID, error]) error {
	if cfg.Retention == 0 {
		return nil
	}
	dir := base(cfg.DataDir, cfg.Channels[config.Terminal] != nil)
	idle := func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err == nil && info.ModTime().Before(now.Add(-cfg.Retention))
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("list the workspaces: %w", err)
	}
	stale := map[string]bool{}
	for _, entry := range entries {
		if entry.IsDir() && idle(entry.Name()) {
			stale[entry.Name()] = true
		}
	}
	if len(stale) == 0 {
		return nil
	}
	for thread, err := range kept {
		if err != nil {
			return err
		}
		delete(stale, folderName(thread))
	}
	var errs []error
	for name := range stale {
		if idle(name) { // Its thread may have begun anew meanwhile.
			errs = append(errs, remove(filepath.Join(dir, name)))
		}
	}
	return errors.Join(errs...)
}

func remove(path string) error {
	parent, err := os.OpenRoot(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("remove a workspace: %w", err)
	}
	defer parent.Close()
	// A command that keeps making files could outlast any removal. The rename is what gets it killed.
	const tries = 20
	name := filepath.Base(path)
	doomed := name + ".removed"
	if err = removeAll(parent, doomed); err == nil {
		err = parent.Rename(name, doomed)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = removeAll(parent, doomed)
		for try := 1; errors.Is(err, fs.ErrExist) && try < tries; try++ {
			time.Sleep(watchEvery)
			err = removeAll(parent, doomed)
		}
	}
	if err != nil {
		return fmt.Errorf("remove the workspace %s: %w", path, err)
	}
	return nil
}
