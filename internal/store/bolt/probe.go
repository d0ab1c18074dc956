package bolt

import "os"

// Probe reports whether there is a store at path, and fails if [Open] would. It changes nothing.
func Probe(path string) (exists bool, err error) {
	if exists, err = examine(path); !exists || err != nil {
		return false, err
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return false, err
	}
	return true, f.Close()
}
