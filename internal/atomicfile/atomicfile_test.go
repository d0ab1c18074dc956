package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestAFileIsWrittenWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	expect := func(err, wantErr error, wantText string, wantMode fs.FileMode) {
		t.Helper()
		if !errors.Is(err, wantErr) {
			t.Fatalf("got the error %v, want %v", err, wantErr)
		}
		if text, _ := os.ReadFile(path); string(text) != wantText {
			t.Fatalf("the file holds %q, want %q", text, wantText)
		}
		if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode() != wantMode {
			t.Errorf("the mode is %v, want %v", info.Mode(), wantMode)
		}
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("a draft was left behind: %v", entries)
		}
	}
	failHalfway := func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrUnexpectedEOF
	}

	expect(Create(path, 0o644, Bytes([]byte("first"))), nil, "first", 0o644)
	expect(Create(path, 0o600, Bytes([]byte("second"))), fs.ErrExist, "first", 0o644)
	expect(Write(path, 0o600, failHalfway), io.ErrUnexpectedEOF, "first", 0o644)
	expect(Write(path, 0o600, Bytes([]byte("third"))), nil, "third", 0o600)
}
