//go:build !unix

package bolt

import "os"

// copyOwner does nothing on Windows, where a new file takes its permissions from its folder.
func copyOwner(*os.File, os.FileInfo) error { return nil }
