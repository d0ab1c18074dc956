package workspace

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
)

// bring copies a file of the conversation into the folder.
func (ed editor) bring(ctx context.Context, name, key string) error {
	if key == "" {
		return invalid("import needs key.")
	}
	_, data, err := ed.call.ReadFile(ctx, key)
	if err != nil {
		return err
	}
	mode, err := ed.prepare(name, func(int64) int64 { return int64(len(data)) })
	if err != nil {
		return err
	}
	return ed.publish(name, func(draft string) error { return ed.create(draft, mode, bytes.NewReader(data)) })
}

// send attaches a file, as it is now, to the answer.
func (f *folder) send(ctx context.Context, name string) (string, error) {
	file, _, err := f.openFile(name, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, f.call.Config.Limits.FileBytes()+1))
	if err != nil {
		return "", err
	}
	kept, err := f.call.KeepFile(ctx, filepath.Base(name), data)
	if err != nil {
		return "", err
	}
	return f.call.SendFile(kept), nil
}
