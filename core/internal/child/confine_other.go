//go:build !linux

package child

import "os"

func executable() (string, error) { return os.Executable() }

func confine() error { return nil }

// LowerPriority does nothing here.
func LowerPriority() {}
