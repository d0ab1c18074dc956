//go:build !linux

package workspace

import (
	"context"
	"errors"
	"io/fs"
)

func (job) run(context.Context) (exitCode int, err error) {
	return 0, errors.New("it needs bubblewrap, which runs only on Linux")
}

func reserved(fs.FileInfo) int64 { return 0 }
