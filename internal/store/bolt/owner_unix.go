//go:build unix

package bolt

import (
	"os"
	"syscall"
)

// copyOwner gives a file the user and group of another.
func copyOwner(f *os.File, from os.FileInfo) error {
	owner := from.Sys().(*syscall.Stat_t)
	return f.Chown(int(owner.Uid), int(owner.Gid))
}
