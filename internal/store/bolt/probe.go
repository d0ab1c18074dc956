package bolt

import "os"

// Probe reports whether there is a store at path, and fails if [Open] would. It changes nothing.
func Probe(path string) (exists bool, err error) {
	version, err := examine(path)
	if version == 0 || err != nil {
		return false, err
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return false, err
	}
	return true, f.Close()
}
