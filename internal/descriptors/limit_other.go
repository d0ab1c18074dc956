//go:build !unix

package descriptors

// Limit returns 0, as this system sets no limit that can be read.
func Limit() uint64 { return 0 }
