package bolt

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spool-bot/spool/core/chat"
)

const erasedWord = "PRIVATEword"

// storeAfterErasure has a note, an empty file and a large one, and has had a larger file erased.
func storeAfterErasure(t *testing.T, path string) *Store {
	t.Helper()
	s, ctx := open(t, path), t.Context()
	check(t, s.State().Put(ctx, "note", "kept", 0))
	check(t, s.PutFile(ctx, "work:kept", chat.File{Key: "empty"}, nil))
	check(t, s.PutFile(ctx, "work:kept", chat.File{Key: "large"}, make([]byte, 5<<20)))
	check(t, s.PutFile(ctx, "work:erased", chat.File{Key: "secret"}, []byte(strings.Repeat(erasedWord, 1<<17))))
	_, err := s.Erase(ctx, "work:erased", "")
	check(t, err)
	return s
}

// holdsOnlyWhatWasKept checks a copy of [storeAfterErasure].
func holdsOnlyWhatWasKept(t *testing.T, path string) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	if bytes.Contains(data, []byte(erasedWord)) {
		t.Error("the file has the erased text")
	}
	_, err = Verify(t.Context(), path)
	check(t, err)
	s := open(t, path)
	for key, size := range map[string]int{"empty": 0, "large": 5 << 20} {
		file, data, err := s.File(t.Context(), "work:kept", key)
		if file == nil || len(data) != size {
			t.Errorf("the file %q has %d bytes: %v, %v", key, len(data), file, err)
		}
	}
	check(t, s.PutFile(t.Context(), "work:kept", chat.File{Key: "empty"}, []byte("filled")))
}

func TestASnapshotHasNoErasedText(t *testing.T) {
	snapshot, size, err := storeAfterErasure(t, tempPath(t)).Snapshot()
	check(t, err)
	defer snapshot.Close()
	data, err := io.ReadAll(snapshot)
	check(t, err)
	if int64(len(data)) != size {
		t.Errorf("it has %d bytes, and states %d", len(data), size)
	}
	path := tempPath(t)
	check(t, os.WriteFile(path, data, 0o600))
	holdsOnlyWhatWasKept(t, path)
}

func TestCompactIsRefusedOrInterruptedWithoutHarm(t *testing.T) {
	path := tempPath(t)
	s := storeAfterErasure(t, path)
	if _, _, err := Compact(t.Context(), path); !errors.Is(err, ErrLocked) {
		t.Errorf("while the store is open: got %v", err)
	}
	check(t, s.Close())
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, _, err := Compact(interrupted, path); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: got %v", err)
	}
	isAloneInItsFolder(t, path)

	check(t, os.WriteFile(path+draftSuffix, []byte("left by a kill"), 0o600))
	if note, err := open(t, path).State().Get(t.Context(), "note"); note != "kept" {
		t.Errorf("the store has %q (%v)", note, err)
	}
	isAloneInItsFolder(t, path)
}

func isAloneInItsFolder(t *testing.T, path string) {
	t.Helper()
	if files, err := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the folder has %v (%v)", files, err)
	}
}
